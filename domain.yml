version: "3.1"

intents:
  - ask_price: {use_entities: [book]}
  - ask_author: {use_entities: [book]}
  - ask_stock: {use_entities: [book]}
  - inform: {use_entities: [book]}
  - order_book: {use_entities: []}
  - list_books: {use_entities: []}
  - affirm: {use_entities: []}
  - deny: {use_entities: []}
  - cancel: {use_entities: []}
  - chat: {use_entities: []}

entities:
  - book
  - quantity
  - email

slots:
  book:  # the book being asked about
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: book
  title:  # the book being ordered
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: book
        intent: order_book
      - type: from_entity
        entity: book
        not_intent: [chat, ask_price, ask_author, ask_stock]
        conditions: [{active_loop: order_form, requested_slot: title}]
  quantity:
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: quantity
        intent: order_book
      - type: from_entity
        entity: quantity
        not_intent: [chat, ask_price, ask_author, ask_stock]
        conditions: [{active_loop: order_form, requested_slot: quantity}]
  email:
    type: text
    influence_conversation: false
    mappings:
      - type: from_entity
        entity: email
        conditions: [{active_loop: order_form}]
  confirmed:
    type: bool
    mappings:
      - type: from_intent
        intent: affirm
        value: true
        conditions: [{active_loop: order_form, requested_slot: confirmed}]
      - type: from_intent
        intent: deny
        value: false
        conditions: [{active_loop: order_form, requested_slot: confirmed}]

forms:
  order_form:
    required_slots: [title, quantity, email, confirmed]

responses:
  # ConvlineNLG writes this reply. The text here is sent only if the NLG is not set up.
  utter_convline_chat:
    - text: "Sorry, I can't chat just now, but I can tell you about our books."

  utter_price:
    - condition: &dune [{type: slot, name: book, value: "Dune"}]
      text: "Dune costs $10.99."
    - condition: &emma [{type: slot, name: book, value: "Emma"}]
      text: "Emma costs $7.50."
    - condition: &beloved [{type: slot, name: book, value: "Beloved"}]
      text: "Beloved costs $14.00."
    - condition: &frankenstein [{type: slot, name: book, value: "Frankenstein"}]
      text: "Frankenstein costs $6.99."
    - condition: &hobbit [{type: slot, name: book, value: "The Hobbit"}]
      text: "The Hobbit costs $12.50."
    - condition: &1984 [{type: slot, name: book, value: "1984"}]
      text: "1984 costs $9.99."
    - condition: &pride_and_prejudice [{type: slot, name: book, value: "Pride and Prejudice"}]
      text: "Pride and Prejudice costs $8.25."
    - condition: &things_fall_apart [{type: slot, name: book, value: "Things Fall Apart"}]
      text: "Things Fall Apart costs $13.00."
    - condition: &great_gatsby [{type: slot, name: book, value: "The Great Gatsby"}]
      text: "The Great Gatsby costs $8.99."
    - condition: &jane_eyre [{type: slot, name: book, value: "Jane Eyre"}]
      text: "Jane Eyre costs $7.99."
    - condition: &three_body_problem [{type: slot, name: book, value: "The Three-Body Problem"}]
      text: "The Three-Body Problem costs $17.99."
    - condition: &sapiens [{type: slot, name: book, value: "Sapiens"}]
      text: "Sapiens costs $19.50."
    - text: "Which book do you mean?"

  utter_author:
    - condition: *dune
      text: "Dune is by Frank Herbert."
    - condition: *emma
      text: "Emma is by Jane Austen."
    - condition: *beloved
      text: "Beloved is by Toni Morrison."
    - condition: *frankenstein
      text: "Frankenstein is by Mary Shelley."
    - condition: *hobbit
      text: "The Hobbit is by J. R. R. Tolkien."
    - condition: *1984
      text: "1984 is by George Orwell."
    - condition: *pride_and_prejudice
      text: "Pride and Prejudice is by Jane Austen."
    - condition: *things_fall_apart
      text: "Things Fall Apart is by Chinua Achebe."
    - condition: *great_gatsby
      text: "The Great Gatsby is by F. Scott Fitzgerald."
    - condition: *jane_eyre
      text: "Jane Eyre is by Charlotte Brontë."
    - condition: *three_body_problem
      text: "The Three-Body Problem is by Liu Cixin."
    - condition: *sapiens
      text: "Sapiens is by Yuval Noah Harari."
    - text: "Which book do you mean?"

  utter_stock:
    - condition: *dune
      text: "Yes, we have 7 copies of Dune."
    - condition: *emma
      text: "Yes, we have 4 copies of Emma."
    - condition: *beloved
      text: "Yes, we have 3 copies of Beloved."
    - condition: *frankenstein
      text: "Yes, we have 9 copies of Frankenstein."
    - condition: *hobbit
      text: "Yes, we have 12 copies of The Hobbit."
    - condition: *1984
      text: "Yes, we have 6 copies of 1984."
    - condition: *pride_and_prejudice
      text: "Yes, we have 5 copies of Pride and Prejudice."
    - condition: *things_fall_apart
      text: "Yes, we have 2 copies of Things Fall Apart."
    - condition: *great_gatsby
      text: "Yes, we have 8 copies of The Great Gatsby."
    - condition: *jane_eyre
      text: "Jane Eyre is sold out, but you can order it from the next delivery."
    - condition: *three_body_problem
      text: "Yes, we have 4 copies of The Three-Body Problem."
    - condition: *sapiens
      text: "Yes, we have 5 copies of Sapiens."
    - text: "Which book do you mean?"

  utter_which_book:
    - text: "Which book do you mean? I only know the ones we sell."
  utter_books:
    - text: >-
        We sell Dune, Emma, Beloved, Frankenstein, The Hobbit, 1984, Pride and Prejudice, Things Fall Apart,
        The Great Gatsby, Jane Eyre, The Three-Body Problem and Sapiens.

  utter_ask_title:
    - text: "Which of our books would you like to order?"
  utter_ask_quantity:
    - text: "How many copies of {title} would you like?"
  utter_ask_email:
    - text: "What is your email address?"
  utter_ask_confirmed:
    - text: "That's {quantity} × {title}, for {email}. Shall I place the order?"
  # A real shop would run a custom action here; this one keeps the order in the tracker.
  utter_ordered:
    - text: "Thank you! I've noted your order of {quantity} × {title}."
  utter_cancelled:
    - text: "All right, I've dropped that order."

session_config:
  session_expiration_time: 60
  carry_over_slots_to_new_session: false
