version: "3.1"

intents: [greet, affirm]
entities: [rank]

slots:
  rank:
    type: text
    influence_conversation: false
    mappings:
      - {type: from_entity, entity: rank}

responses:
  utter_greet:
    - text: Welcome!
  utter_affirmed:
    - text: Confirmed as {rank}.
  utter_stub:
    - text: The stub writes this one.
