"""Mandarin: text to `words`, words to `pinyin`, and pinyin to phones (`syllables`)."""
