//! Heddle's IR: modules, function bodies in bevy_ecs, archives and the verifier.
