"""The bundled models of visual function, and Wright et al.'s three tasks on NHANES."""
