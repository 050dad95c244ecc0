recipe: default.v1
assistant_id: channel-tests
language: en
pipeline:
  - name: KeywordIntentClassifier
  - name: FallbackClassifier
policies:
  - name: RulePolicy
