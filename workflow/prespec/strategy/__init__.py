"""Everything that is learnt from data, inside one call: rows in, a model that predicts out."""
