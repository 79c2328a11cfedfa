# config/README.md describes every key. To add studies, pass your own file with --configfile.

run: [quickstart, ssma-paper, knnsp-paper]

# A folder or base URL that is tried before the data sets' own hosts. KNNBENCH_MIRROR overrides it.
mirror: null

# The seconds after which a method is stopped on one fold or stratum.
time_limit: null

groups:
  quickstart: [quickstart-selection, quickstart-multi-target]

studies:
  quickstart-selection:
    task: selection
    datasets:
      - {name: iris, dataset: iris-sklearn}
      - {name: wine, dataset: wine-sklearn}
      - breast-cancer
      - digits
      - anes96
      - modechoice
    methods: [1nn, ssma, ssma-2008, chc, gga, ssga, pbil, iga, swap, swap-lvq]

  quickstart-multi-target:
    task: multi-target
    datasets:
      - star98
      - statecrime
      - grunfeld
      - macrodata
      - elnino
      - {name: anes96, dataset: anes96-placements}
    methods: [ibkmtr, ibkmtrw, ibkmtrcv, ibkmtrcvw]

  ssma-paper:
    task: selection
    datasets:
      - {name: adult, split: {kind: stratified, strata: 10, folds: 10}}
      - nursery
      - page-blocks
      - pendigits
      - satimage
      - spambase
      - splice
      - thyroid
    methods: [1nn, ssma, ssma-2008, chc, gga, ssga, pbil, iga]
    nominal: ordinal

  knnsp-paper:
    task: multi-target
    datasets: &knnsp-datasets
      - edm
      - sf1
      - sf2
      - wq
      - oes97
      - oes10
      - atp1d
      - atp7d
      - {name: rf1, split: {kind: holdout}}
      - {name: rf2, split: {kind: holdout}}
      - {name: scm1d, split: {kind: holdout}}
      - {name: scm20d, split: {kind: holdout}}
    methods: [ibkmtr, ibkmtrw, ibkmtrcv, ibkmtrcvw]

  # The same as knnsp-paper, but k is chosen on the last fifth of the training rows in file order.
  knnsp-tail:
    task: multi-target
    datasets: *knnsp-datasets
    methods:
      - ibkmtr
      - ibkmtrw
      - {name: ibkmtrcv-tail, method: ibkmtrcv, params: {validation: tail}}
      - {name: ibkmtrcvw-tail, method: ibkmtrcvw, params: {validation: tail}}

  # Measures what strata cost in accuracy and save in time, on the same test folds.
  large:
    task: selection
    datasets:
      - adult
      - {name: adult-strata, dataset: adult, split: {kind: stratified}}
      - letter
      - {name: letter-strata, dataset: letter, split: {kind: stratified}}
      - magic
      - {name: magic-strata, dataset: magic, split: {kind: stratified}}
      - shuttle
      - {name: shuttle-strata, dataset: shuttle, split: {kind: stratified}}
    methods: [1nn, ssma, chc]
    nominal: ordinal

  # Compares every selector and generator on the catalogue's data sets of up to 13,000 rows.
  selection-survey:
    task: selection
    datasets: &survey-datasets [iris, wine, sonar, glass, haberman, ecoli, bupa, ionosphere, wdbc,
        tic-tac-toe, yeast, car, splice, spambase, page-blocks, satimage, thyroid, pendigits,
        nursery]
    methods: [1nn, random, enn, renn, allknn, tomek, rng, lssm, cnn, rnn, fcnn, mss, lsbo, ib2, ib3,
        drop2, drop3, icf, hmnei, ccis, pop, ldis, egdis, facility-location, rmhc, ssma, ssma-2008,
        chc, gga, ssga, pbil, iga, lvq3, rsp3, rhc, erhc, pso, ipade, ssma-sflsde, swap, swap-lvq,
        kmeans, glvq]
    nominal: ordinal

  # Compares the methods that can aim at a size. Each keeps as many rows as swap-lvq does.
  survey-at-equal-size:
    task: selection
    datasets: &smaller-datasets [iris, wine, sonar, glass, haberman, ecoli, bupa, ionosphere, wdbc,
        tic-tac-toe, yeast, car, splice, spambase, page-blocks]
    methods:
      - swap-lvq
      - {name: swap, size_of: swap-lvq}
      - {name: glvq, size_of: swap-lvq}
      - {name: kmeans, size_of: swap-lvq}
      - {name: pso, size_of: swap-lvq}
      - {name: lvq3, size_of: swap-lvq}
      - {name: rmhc, size_of: swap-lvq}
      - {name: facility-location, size_of: swap-lvq}
      - {name: random, params: {stratified: true}, size_of: swap-lvq}
    nominal: ordinal

  # Compares the survey's leaders and the best-known method of each kind, when a fifth of the
  # training labels are wrong.
  survey-under-noise:
    task: selection
    datasets: *smaller-datasets
    methods: [1nn, enn, rng, lssm, hmnei, drop3, rmhc, ssma-2008, chc, pbil, erhc, lvq3, ipade,
        ssma-sflsde, swap, swap-lvq, glvq]
    noise: {labels: [0, 0.2]}
    nominal: ordinal

  # Compares swap and swap-lvq with their variants, and with their nearest rival, ssma-2008.
  swap-survey:
    task: selection
    datasets: *survey-datasets
    methods:
      - 1nn
      - ssma-2008
      - swap
      - swap-lvq
      - kmeans
      - glvq
      - {name: swap-balanced, method: swap, params: {class_weight: balanced}}
      - {name: swap-lvq-balanced, method: swap-lvq, params: {class_weight: balanced}}
    measures: [accuracy, gmean]
    nominal: ordinal

  # Shows the experiments that reviewers ask for. docs/revision.md explains each of them.
  revision-example:
    task: selection
    datasets: [wine, sonar, glass, ecoli, bupa, ionosphere, wdbc]
    noise: {labels: [0, 0.1, 0.2]}
    published: {KEEL 3.0: keel-accuracy.csv}
    methods:
      - 1nn
      - swap
      - {name: enn-tuned, method: enn, tune: {k: [1, 3, 5, 9]}}
      - {name: random, params: {stratified: true}, size_of: swap}
      - {name: enn, grid: {k: [1, 3, 9]}, ranked: false}
      - {name: swap, grid: {size: [0.02, 0.05, 0.15]}, ranked: false}
      - {name: random, params: {stratified: true}, grid: {size: [0.02, 0.15, 0.5]}, ranked: false}

  # Ranks the nearest-neighbour classifiers against the usual rivals, with their sizes and speeds.
  classifier-survey:
    task: classification
    datasets: *survey-datasets
    methods:
      - {name: forest, method: sklearn.ensemble.RandomForestClassifier}
      - {name: boosting, method: sklearn.ensemble.HistGradientBoostingClassifier}
      - {name: svm, method: sklearn.svm.SVC, tune: {C: [1, 10, 100]}}
      - {name: knn, tune: {k: [1, 3, 5, 9, 15, 25], weights: [uniform, distance]}}
      - {name: fuzzy-knn, tune: {k: [3, 5, 9, 15, 25]}}
      - {name: local-mean-knn, tune: {k: [1, 3, 5, 9, 15, 25]}}
      - knn-metric
      - swap-lvq
      - gmlvq
      - lvq-metric
    measures: [accuracy, balanced_accuracy]

  # Compares resampling and class weights on data sets in which one class is rare.
  imbalanced-example:
    task: classification
    datasets:
      - {name: ecoli-imU, dataset: ecoli, positive: [imU]}
      - {name: glass-3, dataset: glass, positive: [3]}
      - {name: yeast-ME2, dataset: yeast, positive: [ME2]}
      - {name: car-good, dataset: car, positive: [good]}
      - {name: page-blocks-5, dataset: page-blocks, positive: [5]}
      - haberman
    split: {folds: 5}
    methods:
      - knn
      - {name: knn-balanced, method: knn, params: {class_weight: balanced}, tune: {k: [5, 15, 45]}}
      - {name: smote-knn, steps: [imblearn.over_sampling.SMOTE, knn]}
      - {name: svm, method: sklearn.svm.SVC}
      - {name: smote-enn-svm, steps: [imblearn.over_sampling.SMOTE, enn, sklearn.svm.SVC]}
      - {name: balanced-forest, method: imblearn.ensemble.BalancedRandomForestClassifier}
      - {name: swap-lvq-balanced, method: swap-lvq, params: {class_weight: balanced}}
    measures: [gmean, average_precision, minority_f1]

  multi-target-survey:
    task: multi-target
    datasets: &regression-datasets [andro, slump, edm, atp7d, sf1, oes97, atp1d, jura, oes10, osales,
        enb, wq, sf2, scpf,
        {name: scm20d, split: {kind: holdout}}, {name: rf1, split: {kind: holdout}},
        {name: rf2, split: {kind: holdout}}, {name: scm1d, split: {kind: holdout}}]
    methods: [mean, ibkmtr, ibkmtrw, ibkmtrcv, ibkmtrcvw, knn-per-target, sst, erc, rlc,
        knn-metric, random-forest]

  # Measures what each part of knn-metric adds, by turning that part off.
  knn-metric-ablation:
    task: multi-target
    datasets: [andro, slump, edm, atp7d, oes97, atp1d, jura, oes10, osales, enb, wq, scpf]
    methods:
      - knn-metric
      - {name: no-learning, method: knn-metric, params: {rounds: 0}}
      - {name: no-local-fit, method: knn-metric, params: {local_fit: false}}
      - {name: no-ranks, method: knn-metric, params: {ranks: false}}
      - {name: no-trends, method: knn-metric, params: {trends: false}}
      - {name: no-groups, method: knn-metric, params: {groups: 0}}
      - {name: one-metric, method: knn-metric, params: {ranks: false, trends: false, groups: 0}}

  regression-selection-survey:
    task: regression-selection
    datasets: *regression-datasets
    methods:
      - all-rows
      - {name: regenn, grid: {alpha: [2, 5]}}
      - {name: regcnn, grid: {alpha: [0.25, 1.5, 3]}}
      - regswap
      - {name: random, size_of: regswap}

  # Ranks the classifiers for label sets on Mulan's ten data sets.
  multi-label-survey:
    task: multi-label
    datasets: &label-datasets [flags, foodtruck, cal500, emotions, birds, genbase, medical, enron,
        scene, yeast-labels]
    methods:
      - brknn
      - brknn-a
      - brknn-b
      - label-powerset
      - ml-knn
      - iblr-ml
      - knn-metric
      - {name: forest, method: sklearn.ensemble.RandomForestClassifier}
    measures: [average_precision, micro_f1, hamming_loss]

  # Ranks the reducers for label sets, and compares ours with each rival at that rival's size.
  multi-label-selection-survey:
    task: multi-label-selection
    datasets: *label-datasets
    methods:
      - 1nn
      - mlenn
      - mrhc
      - mchen
      - mrsp3
      - regswap
      - regswap-lvq
      - {name: random, size_of: regswap-lvq}
      - {name: regswap-as-mrhc, method: regswap, size_of: mrhc, ranked: false}
      - {name: regswap-as-mchen, method: regswap, size_of: mchen, ranked: false}
      - {name: regswap-as-mrsp3, method: regswap, size_of: mrsp3, ranked: false}
      - {name: regswap-lvq-as-mrhc, method: regswap-lvq, size_of: mrhc, ranked: false}
      - {name: regswap-lvq-as-mchen, method: regswap-lvq, size_of: mchen, ranked: false}
      - {name: regswap-lvq-as-mrsp3, method: regswap-lvq, size_of: mrsp3, ranked: false}
    measures: [hamming_loss, micro_f1, macro_f1]
