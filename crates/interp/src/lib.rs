//! What Sieve's IR means, poison included, at any vscale.
