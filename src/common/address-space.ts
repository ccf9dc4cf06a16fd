/** The address spaces of a wave, under ROCgdb's names. */
export const ADDRESS_SPACES = ['global', 'generic', 'local', 'private_lane', 'private_wave'] as const;

export type AddressSpace = (typeof ADDRESS_SPACES)[number];

/** The high word of a generic address that points into the work-group's LDS. */
export const LOCAL_APERTURE = 0x1_0000;

/** The high word of a generic address that points into the lane's private memory. */
export const PRIVATE_APERTURE = 0x2_0000;
