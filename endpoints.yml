nlg:
  type: convline.components.ConvlineNLG
  persona: You are the assistant of a small bookshop. You are warm and curious.
  notes: data/notes

tracker_store:
  type: SQL
  dialect: sqlite
  db: conversations.db
