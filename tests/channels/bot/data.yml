version: "3.1"

nlu:
  - intent: greet
    examples: |
      - Hello
      - Good morning
  - intent: affirm
    examples: |
      - Certainly
      - By all means

rules:
  - rule: greet
    steps: [{intent: greet}, {action: utter_greet}]
  - rule: confirm
    steps: [{intent: affirm}, {action: utter_affirmed}]
  - rule: leave the rest to the stub
    steps: [{intent: nlu_fallback}, {action: utter_stub}]
