"""How often pages change, and which are most worth a visit. No I/O."""
