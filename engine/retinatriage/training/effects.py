"""What is known of each input before any fitting: its direction, and roughly its strength."""

from math import log

# Log odds ratios for one standard unit, from the multivariable model of 40,631 patients in Ogunyemi et al.,
# "Detecting diabetic retinopathy through machine learning on electronic health record data from an urban, safety net
# healthcare system". Age is adjusted for duration: at equal duration, an earlier onset carries more risk.
PUBLISHED_LOG_ODDS = {
    "diabetes_years": log(1.05),
    "insulin": log(2.6),
    "hba1c": log(1.20),
    "systolic_bp": log(1.03),
    "hemoglobin": log(0.82),
    "bun": log(1.04),
    "sex": log(1.95),
    "age": log(0.99),
}

DIRECTIONS = {name: 1 if effect > 0 else -1 for name, effect in PUBLISHED_LOG_ODDS.items()} | {"urine_acr": 1}
"""+1 where a higher value (or "yes", or "male") may only raise the risk, −1 where it may only lower it."""
