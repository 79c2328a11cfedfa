run: [every, mine, numbers]
studies:
  every:
    task: selection
    datasets: [&classes {name: classes, path: data.csv, target: kind, ignore: [u, v]}]
    methods: [1nn, random, enn, renn, allknn, tomek, rng, lssm, cnn, rnn, fcnn, mss, lsbo, ib3,
        drop3, icf, hmnei, rmhc, ssma, ssma-2008, chc, gga, ssga, pbil, iga]
    split: {folds: 2}
    folds_per_job: 2
  mine:
    task: selection
    datasets:
      - {<<: *classes, distance: manhattan, split: {repeats: 2}}
      - {<<: *classes, name: strata, distance: hvdm, split: {kind: stratified}}
    methods:
      - {name: rmhc, params: {evaluations: 80}, classifier_k: 3}
      - edited.py
      - indirect.py
      - imblearn.under_sampling.RandomUnderSampler
    split: {folds: 2}
    folds_per_job: 2
  numbers:
    task: multi-target
    datasets: [{name: numbers, path: data.csv, target: [u, v], ignore: [kind]}]
    methods: [mean, ibkmtrcvw]
    split: {folds: 2}
    folds_per_job: 2
