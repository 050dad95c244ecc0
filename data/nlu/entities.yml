version: "3.1"
nlu:
# RegexEntityExtractor uses a pattern only if some example is marked with its name.
- intent: order_book
  examples: |
    - please send [2](quantity) copies of [Dune](book) to [reader@example.com](email)
    - put [three](quantity) of [Emma](book) aside for [me@example.com](email)

- regex: email
  examples: |
    - (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+

- regex: quantity
  examples: |
    - (?<![\w$.@-])[1-9]\d?(?![\w@-]|[.,]\d| (?:body|dozen|hundred|thousand))
    - (?<!that )(?<!this )(?<!the )(?<!which )(?<!ty.)\b(?:one|two|three|four|five|six|seven|eight|nine|ten)\b(?!.(?:body|dozen|hundred|thousand))
    - \ba (?:single )?copy\b

- regex: book
  examples: |
    - \b(?:dune|emma|beloved|frankenst(?:ei|ie)n|(?:the )?hobbit|1984|nineteen eighty[- ]four|pride (?:and|&) prejudice|things fall apart|(?:(?:the )?great )?gatsby|jane eyre|(?:the )?three[- ]body(?: problem)?|3 body problem|sapiens)\b(?![\w.]{0,64}@)

- synonym: "Dune"
  examples: |
    - dune

- synonym: "Emma"
  examples: |
    - emma

- synonym: "Beloved"
  examples: |
    - beloved

- synonym: "Frankenstein"
  examples: |
    - frankenstein
    - frankenstien

- synonym: "The Hobbit"
  examples: |
    - the hobbit
    - hobbit

- synonym: "1984"
  examples: |
    - nineteen eighty-four
    - nineteen eighty four

- synonym: "Pride and Prejudice"
  examples: |
    - pride and prejudice
    - pride & prejudice

- synonym: "Things Fall Apart"
  examples: |
    - things fall apart

- synonym: "The Great Gatsby"
  examples: |
    - the great gatsby
    - great gatsby
    - gatsby

- synonym: "Jane Eyre"
  examples: |
    - jane eyre

- synonym: "The Three-Body Problem"
  examples: |
    - the three-body problem
    - the three body problem
    - three-body problem
    - three body problem
    - three-body
    - three body
    - 3 body problem
    - the three-body
    - the three body

- synonym: "Sapiens"
  examples: |
    - sapiens

- synonym: "1"
  examples: |
    - one
    - a copy
    - a single copy

- synonym: "2"
  examples: |
    - two

- synonym: "3"
  examples: |
    - three

- synonym: "4"
  examples: |
    - four

- synonym: "5"
  examples: |
    - five

- synonym: "6"
  examples: |
    - six

- synonym: "7"
  examples: |
    - seven

- synonym: "8"
  examples: |
    - eight

- synonym: "9"
  examples: |
    - nine

- synonym: "10"
  examples: |
    - ten
