"""Who is who: the owner confirms relations, forms of address, closeness and circles."""
