"""English: text to words (`words`, `numbers`, `addresses`), and words to `phones`."""
