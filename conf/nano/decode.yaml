window_seconds: 30

presets:
  studio: &studio
    t2s: {steps: 16, temperature: 0.5, top_k: 10, guidance: 1.0}
    s2a:
      - {steps: 8, temperature: 1.0, top_k: 40}
      - {steps: 8, temperature: 0.5}
      - {steps: 2, temperature: 0.3}
      - &once {steps: 1, temperature: 0}
      - *once
      - *once
  reference: *studio
  paper:
    t2s: {steps: 32, temperature: 0.5, top_k: 10, guidance: 1.0}
    s2a:
      - {steps: 16, temperature: 1.0, top_k: 40}
      - {steps: 16, temperature: 0.5}
      - {steps: 4, temperature: 0.3}
      - *once
      - *once
      - *once
  fast:
    t2s: {steps: 8, temperature: 0.5, top_k: 10, guidance: 1.5, prompt_every: 8}
    s2a:
      - {steps: 4, temperature: 1.0, top_k: 40, prompt_every: 4}
      - {steps: 3, temperature: 0.3, prompt_every: 3}
      - *once
      - *once
      - *once
      - *once
