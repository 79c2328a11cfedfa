$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [run, mirror, time_limit, groups, studies]
properties:
  run: {$ref: "#/$defs/names"}
  mirror: {type: [string, "null"]}
  time_limit: {type: [number, "null"], exclusiveMinimum: 0, maximum: 100000000}
  groups:
    type: object
    propertyNames: {$ref: "#/$defs/target"}
    additionalProperties: {$ref: "#/$defs/names"}
  studies:
    type: object
    propertyNames: {$ref: "#/$defs/target"}
    additionalProperties: {$ref: "#/$defs/study"}

$defs:
  target: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*\\Z"}
  name: {type: string, minLength: 1}
  names: {type: array, items: {type: string}, uniqueItems: true}
  values: {type: array, items: {type: [string, number]}, uniqueItems: true}
  count: {type: integer, minimum: 1}
  k: {type: integer, minimum: 1, maximum: 10000}
  distance: {enum: [euclidean, manhattan, hvdm, cosine]}
  scale: {enum: [range, standard, none]}
  nominal: {enum: [overlap, ordinal]}

  study:
    type: object
    additionalProperties: false
    required: [task, datasets, methods]
    properties:
      task: {$ref: "#/$defs/name"}
      datasets: {type: array, minItems: 1, items: {$ref: "#/$defs/dataset"}}
      methods: {type: array, minItems: 1, items: {$ref: "#/$defs/method"}}
      split: {$ref: "#/$defs/split"}
      distance: {$ref: "#/$defs/distance"}
      nominal: {$ref: "#/$defs/nominal"}
      scale: {$ref: "#/$defs/scale"}
      classifier_k: {$ref: "#/$defs/k"}
      classifiers: {type: array, minItems: 1, items: {$ref: "#/$defs/classifier"}}
      measures: {type: array, minItems: 1, items: {type: string}, uniqueItems: true}
      noise:
        type: object
        additionalProperties: false
        required: [labels]
        properties:
          labels: {type: array, minItems: 1, items: {type: number, minimum: 0}, uniqueItems: true}
      published:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/published"}
      folds_per_job: {$ref: "#/$defs/count"}
      alpha: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}

  dataset:
    type: [string, object]
    additionalProperties: false
    if: {anyOf: [{required: [path]}, {required: [openml_suite]}]}
    else: {required: [name]}
    properties:
      name: {$ref: "#/$defs/name"}
      dataset: {$ref: "#/$defs/name"}
      split: {$ref: "#/$defs/split"}
      distance: {$ref: "#/$defs/distance"}
      nominal: {$ref: "#/$defs/nominal"}
      scale: {$ref: "#/$defs/scale"}
      positive: {type: array, items: {type: [string, number, boolean]}, minItems: 1}
      path: {$ref: "#/$defs/name"}
      url: {$ref: "#/$defs/name"}
      sha256: {type: string}
      openml: {$ref: "#/$defs/count"}
      openml_suite: {$ref: "#/$defs/count"}
      exclude: {$ref: "#/$defs/values"}
      target:
        type: [string, array, integer]
        items: {type: string}
        minItems: 1
        uniqueItems: true
        minimum: 1
      ignore: {$ref: "#/$defs/names"}
      nominal_columns: {$ref: "#/$defs/names"}
      levels:
        type: object
        propertyNames: {type: string}
        additionalProperties: {$ref: "#/$defs/values"}
      missing: {$ref: "#/$defs/values"}
      decimal: {enum: [".", ","]}
      encoding: {$ref: "#/$defs/name"}
      sheet: {$ref: "#/$defs/name"}
      header: {type: boolean}
      separator: {enum: [",", ";", "|", tab, space]}
      label_separator: {$ref: "#/$defs/name"}
      arrays: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
      labels: {$ref: "#/$defs/name"}
      partition: {type: [string, integer]}
      fold_column: {$ref: "#/$defs/name"}
      group_column: {$ref: "#/$defs/name"}
      time_column: {$ref: "#/$defs/name"}

  method:
    type: [string, object]
    additionalProperties: false
    required: [name]
    properties:
      name: {$ref: "#/$defs/name"}
      method: {$ref: "#/$defs/name"}
      steps: {type: array, minItems: 1, items: {$ref: "#/$defs/step"}}
      params: {type: object}
      grid: {$ref: "#/$defs/grid"}
      tune: {$ref: "#/$defs/grid"}
      inner_folds: {type: integer, minimum: 2, maximum: 1000}
      tune_by: {$ref: "#/$defs/name"}
      size_of: {$ref: "#/$defs/name"}
      ranked: {type: boolean}
      classifier_k: {$ref: "#/$defs/k"}
      depends: {type: array, items: {$ref: "#/$defs/name"}, uniqueItems: true}

  step:
    type: [string, object]
    additionalProperties: false
    required: [name]
    properties:
      name: {$ref: "#/$defs/name"}
      method: {$ref: "#/$defs/name"}
      params: {type: object}
      grid: {$ref: "#/$defs/grid"}
      tune: {$ref: "#/$defs/grid"}
      depends: {type: array, items: {$ref: "#/$defs/name"}, uniqueItems: true}

  grid:
    type: object
    minProperties: 1
    additionalProperties: {type: array, minItems: 1}

  published:
    type: [string, object]
    additionalProperties: false
    required: [path]
    properties:
      path: {$ref: "#/$defs/name"}
      measure: {$ref: "#/$defs/name"}
      noise: {type: number, minimum: 0}
      citation: {type: string, minLength: 1}
      names: {type: object, additionalProperties: {$ref: "#/$defs/name"}}
      # The flags of `knnbench compare`.
      score: {$ref: "#/$defs/name"}
      where: {type: object, additionalProperties: {type: string}}
      rows: {enum: [datasets, methods, folds]}
      dataset_column: {$ref: "#/$defs/names"}
      method_column: {$ref: "#/$defs/names"}
      fold_column: {$ref: "#/$defs/names"}
      ignore: {$ref: "#/$defs/names"}
      keep: {$ref: "#/$defs/names"}
      missing: {$ref: "#/$defs/names"}
      unmarked: {enum: [percent, fractions]}
      table: {$ref: "#/$defs/count"}
      decimal: {enum: [".", ","]}
      encoding: {$ref: "#/$defs/name"}
      sheet: {$ref: "#/$defs/name"}

  classifier:
    type: [string, object]
    additionalProperties: false
    required: [name]
    properties:
      name: {$ref: "#/$defs/name"}
      method: {$ref: "#/$defs/name"}
      params: {type: object}

  split:
    type: object
    additionalProperties: false
    properties:
      kind: {enum: [classic, stratified, holdout, given, grouped, time]}
      folds: {$ref: "#/$defs/count", maximum: 100000}
      strata: {type: integer, minimum: 2, maximum: 100000}
      train_rows: {$ref: "#/$defs/count"}
      test_share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      repeats: {$ref: "#/$defs/count", maximum: 1000}
      seed: {type: integer, minimum: 0}
