// Stands for a HIP of the future, which imports functions that no HSA has today.
int hsa_init(void);
int hsa_amd_crystal_ball_get_info(void);
int hsa_amd_crystal_ball_polish(void);

int ask(void) { return hsa_init() == 0 && hsa_amd_crystal_ball_get_info() != 0; }

int act(void) { return hsa_amd_crystal_ball_polish() != 0; }
