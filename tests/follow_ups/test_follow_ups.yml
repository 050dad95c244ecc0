version: "3.1"

# These need the history, so `convline test` passes them and `rasa test` cannot.
stories:
  - story: a chain of follow-ups keeps its subject
    metadata:
      rewrites:
        how much is it?: how much is Dune?
    steps:
      - user: do you have [Dune](book)?
        intent: ask_stock
      - action: utter_stock
      - user: how much is it?
        intent: ask_price
      - slot_was_set:
          - book: Dune
      - action: utter_price
      - user: who wrote it?
        intent: ask_author
      - action: utter_author

  - story: a follow-up is about the later book
    steps:
      - user: who wrote [Emma](book)?
        intent: ask_author
      - action: utter_author
      - user: is [Sapiens](book) in stock?
        intent: ask_stock
      - action: utter_stock
      - user: I'd like to order it
        intent: order_book
      - slot_was_set:
          - title: Sapiens
      - action: order_form
