//! Sieve's SelectionDAG: nodes, building, known bits and legalisation.
