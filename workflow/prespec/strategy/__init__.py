"""Everything that is estimated or chosen from data, inside one call: rows in, a model that predicts out."""
