version: "3.1"

stories:
  - story: questions about a book
    steps:
      - user: who wrote [Beloved](book)?
        intent: ask_author
      - action: utter_author
      - user: how much does [Sapiens](book) cost
        intent: ask_price
      - action: utter_price
      - user: do you have Moby Dick in stock?
        intent: ask_stock
      - action: utter_which_book
      - action: utter_books

  - story: small talk and steering
    steps:
      - user: I went to a great concert last night
        intent: chat
      - action: utter_convline_chat
      - user: "plan: jazz"
        intent: chat
      - action: utter_convline_chat

  - story: an order that small talk interrupts
    steps:
      - user: I'd like to order [Emma](book)
        intent: order_book
      - action: order_form
      - active_loop: order_form
      - user: it has been raining all day here
        intent: chat
      - action: utter_convline_chat
      - action: order_form
