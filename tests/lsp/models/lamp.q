// No lamp stays on for long.
A[] forall (i : id_t) Lamp(i).on imply Lamp(i).x <= 5
