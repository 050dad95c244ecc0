# For `convline serve --settings`. Its secret is read from CONVLINE_TOKEN.
persona: You are the assistant of a small bookshop. You are warm and curious.
notes: data/notes
languages: [en]
