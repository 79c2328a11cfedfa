# The data sets that a study can name. docs/data.md explains the keys.
# Each SHA-256 is of the file's content: for a .Z file, after decompression.

hosts:
  uci: https://archive.ics.uci.edu/ml/machine-learning-databases
  uci-zip: https://archive.ics.uci.edu/static/public
  mulan: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-target
  mulan-labels: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label

datasets:
  # UCI Machine Learning Repository
  adult:
    task: selection
    shape: {rows: 45222, inputs: 14, outputs: 2}
    reference:
      authors: [B. Becker, R. Kohavi]
      year: 1996
      title: Adult
      source: &uci UCI Machine Learning Repository, CC BY 4.0
    doi: 10.24432/C5XW20
    note: The 3,620 rows with a missing value are dropped.
    zip: 2/adult
    source:
      format: uci
      files:
        uci/adult/adult.data: 5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d
        uci/adult/adult.test: a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05
      layout:
        drop_incomplete_rows: true
        label_suffix: "."
        levels:
          "1": [Private, Self-emp-not-inc, Self-emp-inc, Federal-gov, Local-gov, State-gov,
              Without-pay, Never-worked]
          "3": [Bachelors, Some-college, 11th, HS-grad, Prof-school, Assoc-acdm, Assoc-voc, 9th,
              7th-8th, 12th, Masters, 1st-4th, 10th, Doctorate, 5th-6th, Preschool]
          "5": [Married-civ-spouse, Divorced, Never-married, Separated, Widowed,
              Married-spouse-absent, Married-AF-spouse]
          "6": [Tech-support, Craft-repair, Other-service, Sales, Exec-managerial, Prof-specialty,
              Handlers-cleaners, Machine-op-inspct, Adm-clerical, Farming-fishing, Transport-moving,
              Priv-house-serv, Protective-serv, Armed-Forces]
          "7": [Wife, Own-child, Husband, Not-in-family, Other-relative, Unmarried]
          "8": [White, Asian-Pac-Islander, Amer-Indian-Eskimo, Other, Black]
          "9": [Female, Male]
          "13": [United-States, Cambodia, England, Puerto-Rico, Canada, Germany,
               Outlying-US(Guam-USVI-etc), India, Japan, Greece, South, China, Cuba, Iran, Honduras,
               Philippines, Italy, Poland, Jamaica, Vietnam, Mexico, Portugal, Ireland, France,
               Dominican-Republic, Laos, Ecuador, Taiwan, Haiti, Columbia, Hungary, Guatemala,
               Nicaragua, Scotland, Thailand, Yugoslavia, El-Salvador, Trinadad&Tobago, Peru, Hong,
               Holand-Netherlands]
  nursery:
    task: selection
    shape: {rows: 12960, inputs: 8, outputs: 5}
    reference:
      authors: [V. Rajkovic]
      year: 1989
      title: Nursery
      source: *uci
    doi: 10.24432/C5P88W
    zip: 76/nursery
    source:
      format: uci
      files:
        uci/nursery/nursery.data: 8e0389c3dd37590248a921c2726d869ee96b817761a35eb8416afa24f31f931d
      layout:
        levels:
          "0": [usual, pretentious, great_pret]
          "1": [proper, less_proper, improper, critical, very_crit]
          "2": [complete, completed, incomplete, foster]
          "3": ["1", "2", "3", more]
          "4": [convenient, less_conv, critical]
          "5": [convenient, inconv]
          "6": [nonprob, slightly_prob, problematic]
          "7": [recommended, priority, not_recom]
  page-blocks:
    task: selection
    shape: {rows: 5473, inputs: 10, outputs: 5}
    reference:
      authors: [D. Malerba]
      year: 1995
      title: Page Blocks Classification
      source: *uci
    doi: 10.24432/C5J590
    zip: 78/page+blocks+classification
    source:
      format: uci
      files:
        uci/page-blocks/page-blocks.data.Z: 52058b6e19ba797b5e80ae6454ebb3b7a25016787e668dd3203393c236d22c78
      layout:
        separator: space
  pendigits:
    task: selection
    shape: {rows: 10992, inputs: 16, outputs: 10}
    reference:
      authors: [E. Alpaydin, F. Alimoglu]
      year: 1996
      title: Pen-Based Recognition of Handwritten Digits
      source: *uci
    doi: 10.24432/C5MG6K
    zip: 81/pen+based+recognition+of+handwritten+digits
    source:
      format: uci
      files:
        uci/pendigits/pendigits.tra: e2b9eb9f0d0467e2b64a4816a3420edf2b8043447576f4b84337aba44a9f97d3
        uci/pendigits/pendigits.tes: 8bd03229c5c5291fefe43e45465dd948d2645bf23328b9d993e0b777666b2015
  satimage:
    task: selection
    shape: {rows: 6435, inputs: 36, outputs: 6}
    reference:
      authors: [A. Srinivasan]
      year: 1993
      title: Statlog (Landsat Satellite)
      source: *uci
    doi: 10.24432/C55887
    zip: 146/statlog+landsat+satellite
    source:
      format: uci
      files:
        uci/statlog/satimage/sat.trn: e896dc88a960fa2404160fc4c3cb3dc53fcf4afd80ba920bf2d261bd42d12613
        uci/statlog/satimage/sat.tst: 4b9167b8a92baafafed7c8809aef86d0683a5e685c19d98d119fa6974f0f2479
      layout:
        separator: space
  spambase:
    task: selection
    shape: {rows: 4601, inputs: 57, outputs: 2}
    reference:
      authors: [M. Hopkins, E. Reeber, G. Forman, J. Suermondt]
      year: 1999
      title: Spambase
      source: *uci
    doi: 10.24432/C53G6X
    zip: 94/spambase
    source:
      format: uci
      files:
        uci/spambase/spambase.data: b1ef93de71f97714d3d7d4f58fc9f718da7bbc8ac8a150eff2778616a8097b12
  splice:
    task: selection
    shape: {rows: 3190, inputs: 60, outputs: 3}
    reference:
      year: 1991
      title: Molecular Biology (Splice-junction Gene Sequences)
      source: *uci
    doi: 10.24432/C5M888
    zip: 69/molecular+biology+splice+junction+gene+sequences
    source:
      format: uci
      files:
        uci/molecular-biology/splice-junction-gene-sequences/splice.data: ebbae10c85d3c285e2a2489a37e42bc2ee8d91d15005e391a9962fa3389a114f
      layout:
        label: 0
        letters: 2
        all_levels: [A, C, G, T, D, "N", R, S]
  thyroid:
    task: selection
    shape: {rows: 7200, inputs: 21, outputs: 3}
    reference:
      authors: [R. Quinlan]
      year: 1986
      title: Thyroid Disease
      source: *uci
    doi: 10.24432/C5D010
    note: One class holds 92.6 % of the rows.
    zip: 102/thyroid+disease
    source:
      format: uci
      files:
        uci/thyroid-disease/ann-train.data: 3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6
        uci/thyroid-disease/ann-test.data: c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b
      layout:
        separator: space
  iris:
    task: selection
    shape: {rows: 150, inputs: 4, outputs: 3}
    reference:
      authors: [R. A. Fisher]
      year: 1936
      title: Iris
      source: *uci
    doi: 10.24432/C56C76
    note: Two rows differ from scikit-learn's copy.
    zip: 53/iris
    source:
      format: uci
      files:
        uci/iris/iris.data: 6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0
  wine:
    task: selection
    shape: {rows: 178, inputs: 13, outputs: 3}
    reference:
      authors: [S. Aeberhard, M. Forina]
      year: 1992
      title: Wine
      source: *uci
    doi: 10.24432/C5PC7J
    zip: 109/wine
    source:
      format: uci
      files:
        uci/wine/wine.data: 6be6b1203f3d51df0b553a70e57b8a723cd405683958204f96d23d7cd6aea659
      layout:
        label: 0
  glass:
    task: selection
    shape: {rows: 214, inputs: 9, outputs: 6}
    reference:
      authors: [B. German]
      year: 1987
      title: Glass Identification
      source: *uci
    doi: 10.24432/C5WW2P
    zip: 42/glass+identification
    source:
      format: uci
      files:
        uci/glass/glass.data: dd67373f4baf2807345df02cbfef2093d342e61ad0d82a4fb79af43ef8ce449d
      layout:
        drop: [0]
  ecoli:
    task: selection
    shape: {rows: 336, inputs: 7, outputs: 8}
    reference:
      authors: [K. Nakai]
      year: 1996
      title: Ecoli
      source: *uci
    doi: 10.24432/C5388M
    zip: 39/ecoli
    source:
      format: uci
      files:
        uci/ecoli/ecoli.data: 008bd8fbb1d8b34040c3c8c4e987cac2a7ebf116e008b140cc6441be5261ba1d
      layout:
        separator: space
        drop: [0]
  haberman:
    task: selection
    shape: {rows: 306, inputs: 3, outputs: 2}
    reference:
      authors: [S. Haberman]
      year: 1976
      title: Haberman's Survival
      source: *uci
    doi: 10.24432/C5XK51
    zip: 43/haberman+s+survival
    source:
      format: uci
      files:
        uci/haberman/haberman.data: b4b7a32586a5668f9f4d6dc8be9d1bc8cd4822523affb1f6b5bfc350681ef3e2
  bupa:
    task: selection
    shape: {rows: 345, inputs: 6, outputs: 2}
    reference:
      year: 1990
      title: Liver Disorders
      source: *uci
    doi: 10.24432/C54G67
    warning: >-
      The column that the literature uses as the class is a train/test selector, not a diagnosis.
    zip: 60/liver+disorders
    source:
      format: uci
      files:
        uci/liver-disorders/bupa.data: a166a3e7a6f4dc41aaaedc59a107e57d8adcaeb8821f0873d756982f1ea74c92
  wdbc:
    task: selection
    shape: {rows: 569, inputs: 30, outputs: 2}
    reference:
      authors: [W. Wolberg, O. Mangasarian, N. Street, W. Street]
      year: 1993
      title: Breast Cancer Wisconsin (Diagnostic)
      source: *uci
    doi: 10.24432/C5DW2B
    zip: 17/breast+cancer+wisconsin+diagnostic
    source:
      format: uci
      files:
        uci/breast-cancer-wisconsin/wdbc.data: d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a
      layout:
        label: 1
        drop: [0]
  ionosphere:
    task: selection
    shape: {rows: 351, inputs: 34, outputs: 2}
    reference:
      authors: [V. Sigillito, S. Wing, L. Hutton, K. Baker]
      year: 1989
      title: Ionosphere
      source: *uci
    doi: 10.24432/C5W01B
    zip: 52/ionosphere
    source:
      format: uci
      files:
        uci/ionosphere/ionosphere.data: 46d52186b84e20be52918adb93e8fb9926b34795ff7504c24350ae0616a04bbd
  sonar:
    task: selection
    shape: {rows: 208, inputs: 60, outputs: 2}
    reference:
      authors: [T. Sejnowski, R. Gorman]
      year: 1988
      title: Connectionist Bench (Sonar, Mines vs. Rocks)
      source: *uci
    doi: 10.24432/C5T01Q
    zip: 151/connectionist+bench+sonar+mines+vs+rocks
    source:
      format: uci
      files:
        uci/undocumented/connectionist-bench/sonar/sonar.all-data: e90434cdbf00fcf93ffa911fe447ae25606979658e60f1d32e155c3b5240234d
  yeast:
    task: selection
    shape: {rows: 1484, inputs: 8, outputs: 10}
    reference:
      authors: [K. Nakai]
      year: 1991
      title: Yeast
      source: *uci
    doi: 10.24432/C5KG68
    zip: 110/yeast
    source:
      format: uci
      files:
        uci/yeast/yeast.data: 7cf61776fc04f527f93bf57a327b863893a1225d82df02d457e8950173218258
      layout:
        separator: space
        drop: [0]
  car:
    task: selection
    shape: {rows: 1728, inputs: 6, outputs: 4}
    reference:
      authors: [M. Bohanec]
      year: 1988
      title: Car Evaluation
      source: *uci
    doi: 10.24432/C5JP48
    zip: 19/car+evaluation
    source:
      format: uci
      files:
        uci/car/car.data: b703a9ac69f11e64ce8c223c0a40de4d2e9d769f7fb20be5f8f2e8a619893d83
      layout:
        levels:
          "0": [vhigh, high, med, low]
          "1": [vhigh, high, med, low]
          "2": ["2", "3", "4", 5more]
          "3": ["2", "4", more]
          "4": [small, med, big]
          "5": [low, med, high]
  tic-tac-toe:
    task: selection
    shape: {rows: 958, inputs: 9, outputs: 2}
    reference:
      authors: [D. Aha]
      year: 1991
      title: Tic-Tac-Toe Endgame
      source: *uci
    doi: 10.24432/C5688J
    zip: 101/tic+tac+toe+endgame
    source:
      format: uci
      files:
        uci/tic-tac-toe/tic-tac-toe.data: a996a756484d0cf8cbad1680d823aadbfcff8ae2d78c450e6999362d580301c5
      layout:
        all_levels: [x, o, b]
  letter:
    task: selection
    shape: {rows: 20000, inputs: 16, outputs: 26}
    reference:
      authors: [D. Slate]
      year: 1991
      title: Letter Recognition
      source: *uci
    doi: 10.24432/C5ZP40
    zip: 59/letter+recognition
    source:
      format: uci
      files:
        uci/letter-recognition/letter-recognition.data: 2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2
      layout:
        label: 0
  magic:
    task: selection
    shape: {rows: 19020, inputs: 10, outputs: 2}
    reference:
      authors: [R. Bock]
      year: 2004
      title: MAGIC Gamma Telescope
      source: *uci
    doi: 10.24432/C52C8B
    zip: 159/magic+gamma+telescope
    source:
      format: uci
      files:
        uci/magic/magic04.data: e9314b7ebd4b4b59a3b3d65f7316663963777b16a46786877651dbbaa640b36a
  shuttle:
    task: selection
    shape: {rows: 58000, inputs: 9, outputs: 7}
    reference:
      title: Statlog (Shuttle)
      source: *uci
    doi: 10.24432/C5WS31
    zip: 148/statlog+shuttle
    source:
      format: uci
      files:
        uci/statlog/shuttle/shuttle.trn.Z: 87b24ee9fb5137e1d417659cf905d84d0e15342bbaa60770f1ae83da1a38200a
        uci/statlog/shuttle/shuttle.tst: f776934a628d9b94c482cb058a76ddaa63823e0f74aec065813c9dff3b89d661
      layout:
        separator: space

  # Mulan. The files state no licence, nor how many of their last columns are targets.
  edm:
    task: multi-target
    shape: {rows: 154, inputs: 16, outputs: 2}
    reference: &mulan
      authors: [E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves, I. Vlahavas]
      year: 2014
      title: Multi-label classification methods for multi-target regression
      source: arXiv:1211.6581v4, which credits the sources of the Mulan collection
    source:
      format: mulan
      files:
        mulan/edm.arff: 37777374030f592a53cbcf597ae0aa6105238a1c696dd04ccb229be982f6bc5b
      options: {target: 2}
  sf1:
    task: multi-target
    shape: {rows: 323, inputs: 10, outputs: 3}
    reference: *mulan
    note: One target is almost always 0, so the mean over folds and the pooled aRRMSE differ widely.
    source:
      format: mulan
      files:
        mulan/sf1.arff: 8f78e64aca64f7c0c7ba4d9b2f114feb2a6f72e6116e87d7dab94e7cab426d93
      options: {target: 3}
  sf2:
    task: multi-target
    shape: {rows: 1066, inputs: 10, outputs: 3}
    reference: *mulan
    note: One target is almost always 0, so the mean over folds and the pooled aRRMSE differ widely.
    source:
      format: mulan
      files:
        mulan/sf2.arff: 2c1ac60f3e612b0e0bc9884ffe98a205ce07ca83f3f89c019220fde350396795
      options: {target: 3}
  wq:
    task: multi-target
    shape: {rows: 1060, inputs: 16, outputs: 14}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/wq.arff: 4a0906b4a51bf52c986790ddaf261ba51faa3da9cffe823badabd88d38d252fe
      options: {target: 14}
  oes97:
    task: multi-target
    shape: {rows: 334, inputs: 263, outputs: 16}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/oes97.arff: aee74aa656c709f797f45d817c41996be94c2e924c0f1e7ad315fb7e2f1a9498
      options: {target: 16}
  oes10:
    task: multi-target
    shape: {rows: 403, inputs: 298, outputs: 16}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/oes10.arff: 37f9fa429f6f2ece2cdfd08e84649971e61ee0b4e75d66166c082bacf3d36251
      options: {target: 16}
  atp1d:
    task: multi-target
    shape: {rows: 337, inputs: 411, outputs: 6}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/atp1d.arff: ed935ba476c4994ba40d6712d590fb389709cceba7cf7dbbb33ef28c84762bb9
      options: {target: 6}
  atp7d:
    task: multi-target
    shape: {rows: 296, inputs: 411, outputs: 6}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/atp7d.arff: 77d59efdf4a6329c71c854684de7409d0d61d3bebccd6821ae268c1620c95b2d
      options: {target: 6}
  rf1:
    task: multi-target
    shape: {rows: 9125, inputs: 64, outputs: 8}
    reference: *mulan
    note: One target value in the test rows is far out of range.
    train_rows: 4108
    source:
      format: mulan
      files:
        mulan/rf1.arff: 32b3662ed75b53801f623ce0c798680393c57fa033b78820cbef211c9f0620db
      options: {target: 8}
  rf2:
    task: multi-target
    shape: {rows: 9125, inputs: 576, outputs: 8}
    reference: *mulan
    note: One target value in the test rows is far out of range.
    train_rows: 4108
    source:
      format: mulan
      files:
        mulan/rf2.arff: 04405bca47b4498bd3e2ceb855be973e1513bfa244b5e98397f1b564d82a9dfd
      options: {target: 8}
  scm1d:
    task: multi-target
    shape: {rows: 9803, inputs: 280, outputs: 16}
    reference: *mulan
    train_rows: 8145
    source:
      format: mulan
      files:
        mulan/scm1d.arff: 93d327c0cf9a29cba7f96551bf2673f2631a3e2e5703d2d5c81e785af9e8b268
      options: {target: 16}
  scm20d:
    task: multi-target
    shape: {rows: 8966, inputs: 61, outputs: 16}
    reference: *mulan
    train_rows: 7463
    source:
      format: mulan
      files:
        mulan/scm20d.arff: 760ef6b20037314065bc0107a70e08d6bdd2670bc98ac3ba6ce9e0076383225c
      options: {target: 16}
  andro:
    task: multi-target
    shape: {rows: 49, inputs: 30, outputs: 6}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/andro.arff: 08f0e2757b2a7635136ac58ea76c4e801ffeb0a81116b29e6ac169228c8aa132
      options: {target: 6}
  enb:
    task: multi-target
    shape: {rows: 768, inputs: 8, outputs: 2}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/enb.arff: 8277d9094ccda6da2cd1c2b79c90ca201fa3695e75aca173ffc43138dcab0071
      options: {target: 2}
  jura:
    task: multi-target
    shape: {rows: 359, inputs: 15, outputs: 3}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/jura.arff: 78ce7655f49073e3622ef7ba25657b3900a2b279ba3d48cb82e353e56bac3d2a
      options: {target: 3}
  osales:
    task: multi-target
    shape: {rows: 639, inputs: 401, outputs: 12}
    reference: *mulan
    note: Every row has missing inputs.
    source:
      format: mulan
      files:
        mulan/osales.arff: c9c656c7e0131ad1c3f427cea7828f2ed315ec80da6d6f43c05b40b87257efe5
      options: {target: 12}
  scpf:
    task: multi-target
    shape: {rows: 1137, inputs: 23, outputs: 3}
    reference: *mulan
    note: Most rows have missing inputs.
    source:
      format: mulan
      files:
        mulan/scpf.arff: f7d3c7b134c0e5ddff56a7900371cb44328f9b7f550203c4a556929203ea81e9
      options: {target: 3}
  slump:
    task: multi-target
    shape: {rows: 103, inputs: 7, outputs: 3}
    reference: *mulan
    source:
      format: mulan
      files:
        mulan/slump.arff: 3a9a9eba416b06c7668153b44073a0e165afbfc9e526d53b174e5f97a707ca6c
      options: {target: 3}

  # Mulan's label sets. The files state no licence. Their labels are their last columns.
  emotions:
    task: multi-label
    shape: {rows: 593, inputs: 72, outputs: 6}
    reference:
      authors: [K. Trohidis, G. Tsoumakas, G. Kalliris, I. Vlahavas]
      year: 2008
      title: Multi-label classification of music into emotions
      source: International Conference on Music Information Retrieval
    upstream: mulan-labels/emotions
    source:
      format: mulan
      files:
        mulan/multi-label/emotions.arff: 6f2f790047073d1293ac0872c0d55f2dc98b6177802fc96c6b66b309dfee1e4b
      options: {target: 6}
  scene:
    task: multi-label
    shape: {rows: 2407, inputs: 294, outputs: 6}
    reference:
      authors: [M. R. Boutell, J. Luo, X. Shen, C. M. Brown]
      year: 2004
      title: Learning multi-label scene classification
      source: Pattern Recognition 37
    upstream: mulan-labels/scene
    source:
      format: mulan
      files:
        mulan/multi-label/scene.arff: 5905548975b69b639ab31a295f7bf1ab7379a3f016450012722d28f660f4b143
      options: {target: 6}
  yeast-labels:
    task: multi-label
    shape: {rows: 2417, inputs: 103, outputs: 14}
    reference:
      authors: [A. Elisseeff, J. Weston]
      year: 2001
      title: A kernel method for multi-labelled classification
      source: Advances in Neural Information Processing Systems
    note: Mulan calls it yeast. It is not the set of that name from UCI.
    upstream: mulan-labels/yeast
    source:
      format: mulan
      files:
        mulan/multi-label/yeast.arff: 55c07a3b6ff885ae338fb6987a1d57f55572b29809922c2822c4885c61230dd7
      options: {target: 14}
  flags:
    task: multi-label
    shape: {rows: 194, inputs: 19, outputs: 7}
    reference:
      authors: [E. C. Gonçalves, A. Plastino, A. A. Freitas]
      year: 2013
      title: A genetic algorithm for optimizing the label ordering in multi-label classifier chains
      source: IEEE International Conference on Tools with Artificial Intelligence
    upstream: mulan-labels/flags
    source:
      format: mulan
      files:
        mulan/multi-label/flags.arff: d3ed8b5683f1b27e68069aad2c29388bb57d4caa5041b559e646cc3854a0cd1e
      options: {target: 7}
  genbase:
    task: multi-label
    shape: {rows: 662, inputs: 1185, outputs: 27}
    reference:
      authors: [S. Diplaris, G. Tsoumakas, P. A. Mitkas, I. Vlahavas]
      year: 2005
      title: Protein classification with multiple algorithms
      source: Panhellenic Conference on Informatics
    note: >-
      The first column, an id, is dropped. 1,073 inputs are constant, and the inputs form only 206
      different rows.
    upstream: mulan-labels/genbase
    source:
      format: mulan
      files:
        mulan/multi-label/genbase.arff: cb23052a49191e36e9a59cd661e97d79bed2e3f2583030a206692b57bf1e3671
      options: {target: 27, ignore: [protein]}
  medical:
    task: multi-label
    shape: {rows: 978, inputs: 1449, outputs: 45}
    reference:
      authors: [J. P. Pestian, C. Brew, P. Matykiewicz, D. J. Hovermale, N. Johnson, K. B. Cohen, W. Duch]
      year: 2007
      title: A shared task involving multi-label classification of clinical free text
      source: BioNLP Workshop
    note: Ten labels occur in only one row.
    upstream: mulan-labels/medical
    source:
      format: mulan
      files:
        mulan/multi-label/medical.arff: ad0630a9a409ed0023c3bb56a0be7610b635c1ca185c6035e3b198b01167aac4
      options: {target: 45}
  enron:
    task: multi-label
    shape: {rows: 1702, inputs: 1001, outputs: 53}
    reference:
      authors: [B. Klimt, Y. Yang]
      year: 2004
      title: "The Enron corpus: a new dataset for email classification research"
      source: European Conference on Machine Learning
    upstream: mulan-labels/enron
    source:
      format: mulan
      files:
        mulan/multi-label/enron.arff: d0889ef0576d4e7b5ec0df3b3e4760e476ac11a6e7d7ddeee4c4a34470dedf97
      options: {target: 53}
  cal500:
    task: multi-label
    shape: {rows: 502, inputs: 68, outputs: 174}
    reference:
      authors: [D. Turnbull, L. Barrington, D. Torres, G. Lanckriet]
      year: 2008
      title: Semantic annotation and retrieval of music and sound effects
      source: IEEE Transactions on Audio, Speech, and Language Processing 16
    note: No two rows have the same set of labels.
    upstream: mulan-labels/cal500
    source:
      format: mulan
      files:
        mulan/multi-label/cal500.arff: cfe6097ba5fd6e8584e54911ab9783dcab34e898446b7c9370c71d477eae56d3
      options: {target: 174}
  birds:
    task: multi-label
    shape: {rows: 645, inputs: 260, outputs: 19}
    reference:
      authors: [F. Briggs, Y. Huang, R. Raich, K. Eftaxias, Z. Lei, W. Cukierski, S. F. Hadley,
        A. Hadley, M. Betts, X. Z. Fern, J. Irvine, L. Neal, A. Thomas, G. Fodor, G. Tsoumakas,
        H. W. Ng, T. N. T. Nguyen, H. Huttunen, P. Ruusuvuori, T. Manninen, A. Diment, T. Virtanen,
        J. Marzat, J. Defretin, D. Callender, C. Hurlburt, K. Larrey, M. Milakov]
      year: 2013
      title: >-
        The 9th annual MLSP competition: new methods for acoustic classification of multiple
        simultaneous bird species in a noisy environment
      source: IEEE International Workshop on Machine Learning for Signal Processing
    note: The training file is followed by the test file. 294 rows have no label.
    upstream: mulan-labels/birds
    source:
      format: mulan
      files:
        mulan/multi-label/birds-train.arff: 8f215db6ee163149901e753977f631ba8bea0e0e8e1abc42b234414822f8ae36
        mulan/multi-label/birds-test.arff: 51ba6326d65ccdd7c755b6461280eb6d2769c7f59d8e12fd4250f91e6ca28326
      options: {target: 19}
  foodtruck:
    task: multi-label
    shape: {rows: 407, inputs: 21, outputs: 12}
    reference:
      authors: [A. Rivolli, L. C. Parker, A. C. P. L. F. de Carvalho]
      year: 2017
      title: Food truck recommendation using multi-label classification
      source: EPIA Conference on Artificial Intelligence
    upstream: mulan-labels/foodtruck
    source:
      format: mulan
      files:
        mulan/multi-label/foodtruck.arff: f69e028cd3427b009a2b3147d78e6c955bc43c9dc1434d23e589a206fa332be3
      options: {target: 12}

  # Shipped inside scikit-learn and statsmodels, so they need no network.
  iris-sklearn:
    task: selection
    shape: {rows: 150, inputs: 4, outputs: 3}
    reference:
      authors: [R. A. Fisher]
      year: 1936
      title: Iris
      source: As shipped in scikit-learn
    source:
      format: bundled
      package: scikit-learn
      name: iris
  wine-sklearn:
    task: selection
    shape: {rows: 178, inputs: 13, outputs: 3}
    reference:
      authors: [S. Aeberhard, M. Forina]
      year: 1992
      title: Wine
      source: As shipped in scikit-learn
    source:
      format: bundled
      package: scikit-learn
      name: wine
  breast-cancer:
    task: selection
    shape: {rows: 569, inputs: 30, outputs: 2}
    reference:
      authors: [W. Wolberg, O. Mangasarian, N. Street, W. Street]
      year: 1993
      title: Breast Cancer Wisconsin (Diagnostic)
      source: As shipped in scikit-learn
    source:
      format: bundled
      package: scikit-learn
      name: breast_cancer
  digits:
    task: selection
    shape: {rows: 1797, inputs: 64, outputs: 10}
    reference:
      authors: [E. Alpaydin, C. Kaynak]
      year: 1998
      title: Optical Recognition of Handwritten Digits
      source: As shipped in scikit-learn
    source:
      format: bundled
      package: scikit-learn
      name: digits
  anes96:
    task: selection
    shape: {rows: 944, inputs: 9, outputs: 2}
    reference:
      authors: [The American National Election Studies]
      year: 1996
      title: A subset of the American National Election Studies of 1996
      source: As shipped in statsmodels
    note: >-
      The class is the vote. The population enters as its logarithm alone.
    source:
      format: bundled
      package: statsmodels
      name: anes96
      options: {target: [vote], ignore: [popul]}
  modechoice:
    task: selection
    shape: {rows: 840, inputs: 7, outputs: 2}
    reference:
      authors: [W. H. Greene, D. Hensher]
      year: 1997
      title: Travel mode choice
      source: As shipped in statsmodels
    note: >-
      The class is whether a mode was chosen. A traveller's four rows can fall in different folds.
    source:
      format: bundled
      package: statsmodels
      name: modechoice
      options: {target: [choice], ignore: [individual], nominal_columns: [mode]}
  star98:
    task: multi-target
    shape: {rows: 303, inputs: 20, outputs: 2}
    reference:
      authors: [J. Gill]
      year: 2000
      title: "Generalized Linear Models: A Unified Approach"
      source: As shipped in statsmodels
    note: >-
      The choice of targets is ours: the pupils above and below the national median.
    source:
      format: bundled
      package: statsmodels
      name: star98
      options: {target: [NABOVE, NBELOW]}
  statecrime:
    task: multi-target
    shape: {rows: 51, inputs: 5, outputs: 2}
    reference:
      authors: [American Statistical Abstracts]
      year: 2009
      title: Statewide crime data
      source: As shipped in statsmodels
    note: >-
      The choice of targets is ours: the rates of violent crime and of murder.
    source:
      format: bundled
      package: statsmodels
      name: statecrime
      options: {target: [violent, murder]}
  grunfeld:
    task: multi-target
    shape: {rows: 220, inputs: 3, outputs: 2}
    reference:
      authors: [C. Kleiber, A. Zeileis]
      year: 2008
      title: The Grunfeld data at 50
      source: Grunfeld's investment data, recreated. As shipped in statsmodels
    note: >-
      The choice of targets is ours: investment and market value.
    source:
      format: bundled
      package: statsmodels
      name: grunfeld
      options: {target: [invest, value]}
  macrodata:
    task: multi-target
    shape: {rows: 203, inputs: 10, outputs: 3}
    reference:
      authors: [S. Seabold]
      year: 2009
      title: US macroeconomic data
      source: From the Federal Reserve Bank of St. Louis and the Bureau of Labor Statistics. As shipped in statsmodels
    note: >-
      The choice of targets is ours: the treasury bill rate, unemployment and inflation. The real
      interest rate follows from two of them and is left out.
    source:
      format: bundled
      package: statsmodels
      name: macrodata
      options: {target: [tbilrate, unemp, infl], ignore: [realint]}
  elnino:
    task: multi-target
    shape: {rows: 61, inputs: 10, outputs: 3}
    reference:
      authors: [NOAA's National Weather Service]
      title: Sea surface temperature, Niño 1+2
      source: As shipped in statsmodels
    note: >-
      The choice of targets is ours: the temperatures of the year's last three months.
    source:
      format: bundled
      package: statsmodels
      name: elnino
      options: {target: [OCT, NOV, DEC]}
  anes96-placements:
    task: multi-target
    shape: {rows: 944, inputs: 7, outputs: 3}
    reference:
      authors: [The American National Election Studies]
      year: 1996
      title: A subset of the American National Election Studies of 1996
      source: As shipped in statsmodels
    note: >-
      The choice of targets is ours: where respondents place themselves, Clinton and Dole from left
      to right.
    source:
      format: bundled
      package: statsmodels
      name: anes96
      options: {target: [selfLR, ClinLR, DoleLR], ignore: [popul]}
