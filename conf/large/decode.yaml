# The published model's window and presets.
window_seconds: 30

presets:
  studio: &released
    t2s: {steps: 25, temperature: 0.9, guidance: 2.5}
    s2a:
      - {steps: 25, temperature: 1.5, guidance: 2.5}
      - {steps: 10, temperature: 1.5, guidance: 2.5}
      - &once {steps: 1, temperature: 1.5, guidance: 2.5}
      - *once
      - *once
      - *once
      - *once
      - *once
      - *once
      - *once
      - *once
      - *once
  reference: *released
  paper:
    t2s: {steps: 50, temperature: 1.5, top_k: 20, guidance: 2.5}
    s2a: [{steps: 40, temperature: 1.5, guidance: 2.5}, {steps: 16, temperature: 1.5, guidance: 2.5},
          *once, *once, *once, *once, *once, *once, *once, *once, *once, *once]
  fast:
    t2s: {steps: 8, temperature: 0.9, guidance: 2.5, guided_steps: 3, prompt_every: 8}
    s2a: [{steps: 8, temperature: 1.5, guidance: 2.5, guided_steps: 2, prompt_every: 8},
          &bare {steps: 1, temperature: 1.5, inherits_prompt: true},
          *bare, *bare, *bare, *bare, *bare, *bare, *bare, *bare, *bare, *bare]
