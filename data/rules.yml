version: "3.1"

# No rule mentions chat: ConvlinePolicy takes every turn that these leave.
rules:
  - rule: give the price
    steps:
      - intent: ask_price
        entities: [book]
      - action: utter_price

  - rule: give the author
    steps:
      - intent: ask_author
        entities: [book]
      - action: utter_author

  - rule: give the stock
    steps:
      - intent: ask_stock
        entities: [book]
      - action: utter_stock

  - rule: describe a book
    steps:
      - or:
          - intent: inform
            entities: [book]
          - intent: nlu_fallback
            entities: [book]
      - action: utter_author
      - action: utter_price
      - action: utter_stock

  - rule: ask which book is meant
    steps:
      - or:
          - intent: ask_price
          - intent: ask_author
          - intent: ask_stock
      - action: utter_which_book
      - action: utter_books

  - rule: list the books
    steps:
      - intent: list_books
      - action: utter_books

  - rule: start an order
    steps:
      - intent: order_book
      - action: order_form
      - active_loop: order_form
    wait_for_user_input: false

  # Each way out of the form starts a new session, which empties the slots for the next order.
  - rule: place a confirmed order
    condition:
      - active_loop: order_form
    steps:
      - action: order_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
          - confirmed: true
      - action: utter_ordered
      - action: action_session_start
    wait_for_user_input: false

  - rule: drop a declined order
    condition:
      - active_loop: order_form
    steps:
      - action: order_form
      - active_loop: null
      - slot_was_set:
          - requested_slot: null
          - confirmed: false
      - action: utter_cancelled
      - action: action_session_start
    wait_for_user_input: false

  - rule: cancel an order
    condition:
      - active_loop: order_form
    steps:
      - intent: cancel
      - action: action_deactivate_loop
      - active_loop: null
      - action: utter_cancelled
      - action: action_session_start
    wait_for_user_input: false
