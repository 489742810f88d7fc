window_seconds: 30

presets:
  studio: &studio
    t2s: &few {steps: 3, temperature: 1.0, guidance: 1.0}
    s2a: [*few, *few, *few]
  reference: *studio
  paper: *studio
  fast: *studio
