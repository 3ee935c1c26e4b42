"""The bundled `labs` model: its fit, its card and the command that rebuilds it.

Each outcome is one monotone logistic regression, drawn towards the odds ratios that Ogunyemi et al. found.

- History is one term of age at onset, duration, insulin and type. Each type has a rising curve of duration, drawn
  towards a logarithm. An unstated type blends the two in log-odds: on insulin it counts as type 1 by 84% at an onset of
  20, 50% at 30 and 16% at 40. With insulin blank those ages are ten years lower, and without insulin it is type 2. So
  in the first years after an early onset, insulin can lower the risk.
- Each measurement has a spline of up to five pieces, each with a least slope, so risk keeps moving at extreme values.
- One seeded half of WESDR shapes the term of history. The complete Los Angeles rows of 2015-2017 shape pressure, HbA1c,
  haemoglobin and urea nitrogen. Each published prevalence counts as 100 typical young patients with an HbA1c of 8.5%.
- Calibration is a slope from five inner folds and a shift, for the people of NHANES whose retinopathy is not known.
"""
