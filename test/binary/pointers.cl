// The table of pointers needs dynamic relocations.
global int first = 1, second = 2;
global int *global table[] = {&first, &second};

kernel void pick(global int *out, uchar index) { *out = *table[index]; }
