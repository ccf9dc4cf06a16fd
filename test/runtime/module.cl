kernel void scale(global int *values, int factor) { values[get_local_id(0)] *= factor; }
