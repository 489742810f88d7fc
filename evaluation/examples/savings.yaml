# What each saving of the preset `fast` costs, with nano. Each system adds one to the last.
systems:
  studio: {kind: maskgct, model: nano}
  fewer steps: &last
    kind: maskgct
    model: nano
    preset: fast
    t2s: {prompt_every: 1, guided_steps: null}
    s2a: {prompt_every: 1}
  prompt reused: &reused
    <<: *last
    t2s: {prompt_every: 10, guided_steps: null}
    s2a: {prompt_every: 10}
  guided half way: &half
    <<: *reused
    t2s: {prompt_every: 10, guided_steps: 4}
  int8: {<<: *half, precision: int8}
  all in fp32:
    <<: *last
    t2s: {prompt_every: 10, guided_steps: 3}
    s2a: {prompt_every: 10, inherits_prompt: true}
  # nano's S2A has no guidance. This shows what it would add.
  S2A guided:
    <<: *half
    s2a: {prompt_every: 10, guidance: 2.5}
