# Where each corpus is, unless --corpus says otherwise. One set to "downloads" is fetched there.
MINI_LIBRISPEECH=downloads
LIBRISPEECH=downloads
SEEDTTS=downloads
EMILIA=
