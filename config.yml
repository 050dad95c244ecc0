recipe: default.v1
assistant_id: convline-bookshop
language: en

pipeline:
  # The rewriter comes first, so that everything below reads "how much is Dune?".
  - name: convline.components.ConvlineRewriter
  - name: convline.components.ConvlineEntities
  - name: convline.components.ConvlineTopics
  - name: WhitespaceTokenizer
  - name: RegexFeaturizer
  - name: CountVectorsFeaturizer
    max_ngram: 2
  - name: CountVectorsFeaturizer
    analyzer: char_wb
    min_ngram: 3
    max_ngram: 4
  - name: convline.components.ConvlineFeaturizer
  - name: LogisticRegressionClassifier
    max_iter: 500
  - name: RegexEntityExtractor
  - name: EntitySynonymMapper
  - name: FallbackClassifier
    threshold: 0.6

policies:
  - name: RulePolicy
  - name: convline.components.ConvlinePolicy
    intents: [chat, nlu_fallback]
