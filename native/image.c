// HSA's images, which HIP calls arrays. Their elements lie row after row, and a handle is the address of a descriptor in
// the arena, which gpu/image-kernels.ts reads. No kernel can sample an image, so a sampler has no contents.
#include "internal.h"

enum { GEOMETRY_1D, GEOMETRY_2D, GEOMETRY_3D, GEOMETRY_1DA, GEOMETRY_2DA, GEOMETRY_1DB, GEOMETRY_2D_DEPTH, GEOMETRY_2DA_DEPTH };
enum { FORMAT_UNSUPPORTED = 0x3000, SIZE_UNSUPPORTED = 0x3001, PITCH_UNSUPPORTED = 0x3002 };
enum { DESCRIPTORS_PER_BLOCK = 256, DATA_ALIGNMENT = 256, MOST_LEVELS = 15 };

// hsa_ext_image_descriptor_t. Only its second version has the levels of a mipmap.
typedef struct {
  uint32_t geometry;
  size_t width, height, depth, layers;
  uint32_t channel_type, channel_order;
  size_t levels;
} shape_t;

typedef struct {
  size_t bytes, alignment;
} needs_t;

// The layers of a layered image are its slices.
typedef struct image {
  union {
    uint64_t data;
    struct image *next_free;
  };
  uint64_t row_pitch, slice_pitch;
  uint32_t element_bytes, geometry;
  // The device libraries read the next three.
  uint32_t channel_type, channel_order, width;
  uint32_t height, slices, levels;
  uint64_t unused;
} image_t;

_Static_assert(sizeof(image_t) == IMAGE_AT_END, "size");
ASSERT_AT(image_t, data, IMAGE_AT_DATA);
ASSERT_AT(image_t, row_pitch, IMAGE_AT_ROW_PITCH);
ASSERT_AT(image_t, slice_pitch, IMAGE_AT_SLICE_PITCH);
ASSERT_AT(image_t, element_bytes, IMAGE_AT_ELEMENT_BYTES);

static pthread_mutex_t free_lock = PTHREAD_MUTEX_INITIALIZER;
static image_t *free_images;

// Returns 0 for a format that there is not.
static uint32_t element_bytes(const shape_t *shape) {
  enum { FIRST_PACKED = 4, LAST_PACKED = 7 };
  static const uint8_t TYPE_BYTES[] = {1, 2, 1, 2, 4, 2, 2, 4, 1, 2, 4, 1, 2, 4, 2, 4};
  static const uint8_t CHANNELS[] = {1, 1, 2, 2, 3, 2, 3, 4, 4, 4, 4, 4, 3, 4, 4, 4, 1, 1, 1, 2};
  uint32_t type = shape->channel_type, order = shape->channel_order;
  if (type >= sizeof TYPE_BYTES || order >= sizeof CHANNELS) return 0;
  if (type >= FIRST_PACKED && type <= LAST_PACKED) return TYPE_BYTES[type];
  return CHANNELS[order] == 3 ? 0 : TYPE_BYTES[type] * CHANNELS[order];
}

static size_t at_least_one(size_t count) { return count ? count : 1; }

static void pack(image_t *image) {
  image->row_pitch = (uint64_t)image->width * image->element_bytes;
  image->slice_pitch = image->row_pitch * image->height;
}

static status_t describe(const shape_t *shape, size_t levels, const void *data, image_t *image) {
  REQUIRE(shape && shape->geometry <= GEOMETRY_2DA_DEPTH, HSA_INVALID_ARGUMENT);
  uint32_t geometry = shape->geometry;
  bool is_line = geometry == GEOMETRY_1D || geometry == GEOMETRY_1DA || geometry == GEOMETRY_1DB;
  bool is_layered = geometry == GEOMETRY_1DA || geometry == GEOMETRY_2DA || geometry == GEOMETRY_2DA_DEPTH;
  size_t height = is_line ? 1 : at_least_one(shape->height);
  size_t slices = at_least_one(is_layered ? shape->layers : geometry == GEOMETRY_3D ? shape->depth : 1);
  size_t widest = geometry == GEOMETRY_1DB ? UINT32_MAX : MAX_IMAGE_SIDE;
  REQUIRE(element_bytes(shape) > 0, FORMAT_UNSUPPORTED);
  REQUIRE(shape->width <= widest && height <= MAX_IMAGE_SIDE && slices <= MAX_IMAGE_SLICES && levels <= MOST_LEVELS, SIZE_UNSUPPORTED);
  *image = (image_t){.data = WORD(data), .element_bytes = element_bytes(shape), .geometry = geometry,
                     .channel_type = shape->channel_type, .channel_order = shape->channel_order,
                     .width = at_least_one(shape->width), .height = height, .slices = slices, .levels = at_least_one(levels)};
  pack(image);
  return HSA_SUCCESS;
}

// Each level of a mipmap follows the one before. The level after the last is where the image ends.
static image_t level_of(image_t image, uint32_t level) {
  for (; level > 0; level--) {
    image.data += image.slice_pitch * image.slices;
    image.width = at_least_one(image.width / 2);
    image.height = at_least_one(image.height / 2);
    if (image.geometry == GEOMETRY_3D) image.slices = at_least_one(image.slices / 2);
    pack(&image);
  }
  image.levels = 1;
  return image;
}

static status_t publish(image_t contents, image_t **handle) {
  REQUIRE(handle, HSA_INVALID_ARGUMENT);
  pthread_mutex_lock(&free_lock);
  image_t *block;
  if (!free_images && ask(REQUEST(OP_ALLOCATE_IMAGES, DESCRIPTORS_PER_BLOCK * sizeof *block), &block) == HSA_SUCCESS) {
    for (int i = 0; i + 1 < DESCRIPTORS_PER_BLOCK; i++) block[i].next_free = &block[i + 1];
    free_images = block;
  }
  image_t *image = *handle = free_images;
  if (image) {
    free_images = image->next_free;
    *image = contents;
  }
  pthread_mutex_unlock(&free_lock);
  return image ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

static bool is_image(const image_t *image) {
  uint64_t offset = WORD(image) - ARENA_ADDRESS;
  return offset >= HOST_VISIBLE_START && offset < HOST_VISIBLE_END && offset % sizeof *image == 0 && image->levels > 0;
}

static status_t measure(handle_t agent, const shape_t *shape, size_t levels, needs_t *needs) {
  REQUIRE_AGENT(agent);
  REQUIRE(needs, HSA_INVALID_ARGUMENT);
  image_t image;
  status_t status = describe(shape, levels, NULL, &image);
  if (status == HSA_SUCCESS) *needs = (needs_t){level_of(image, image.levels).data, DATA_ALIGNMENT};
  return status;
}

HSA_API status_t hsa_ext_image_data_get_info(handle_t agent, const shape_t *shape, uint32_t access, needs_t *needs) {
  return measure(agent, shape, 1, needs);
}

HSA_API status_t hsa_ext_image_data_get_info_v2(handle_t agent, const shape_t *shape, uint32_t access, needs_t *needs) {
  return measure(agent, shape, shape ? shape->levels : 1, needs);
}

// A pitch of 0 leaves no gap.
static status_t create(handle_t agent, const shape_t *shape, size_t levels, const void *data, size_t row_pitch,
                       size_t slice_pitch, image_t **handle) {
  REQUIRE_AGENT(agent);
  REQUIRE(data, HSA_INVALID_ARGUMENT);
  image_t image;
  status_t status = describe(shape, levels, data, &image);
  if (status != HSA_SUCCESS) return status;
  REQUIRE(row_pitch == 0 || row_pitch >= image.row_pitch, PITCH_UNSUPPORTED);
  if (row_pitch) image.row_pitch = row_pitch;
  image.slice_pitch = slice_pitch ? slice_pitch : image.row_pitch * image.height;
  return publish(image, handle);
}

HSA_API status_t hsa_ext_image_create(handle_t agent, const shape_t *shape, const void *data, uint32_t access, image_t **handle) {
  return create(agent, shape, 1, data, 0, 0, handle);
}

HSA_API status_t hsa_ext_image_create_v2(handle_t agent, const shape_t *shape, const void *data, uint32_t access, image_t **handle) {
  return create(agent, shape, shape ? shape->levels : 1, data, 0, 0, handle);
}

HSA_API status_t hsa_ext_image_create_with_layout(handle_t agent, const shape_t *shape, const void *data, uint32_t access,
                                                  uint32_t layout, size_t row_pitch, size_t slice_pitch, image_t **handle) {
  return create(agent, shape, 1, data, row_pitch, slice_pitch, handle);
}

// A shape, if there is one, gives the level another format of the same size, which changes nothing in a copy.
HSA_API status_t hsa_ext_image_mipmap_array_get_level(handle_t agent, image_t *const *mipmap, uint32_t level,
                                                      const shape_t *shape, image_t **handle) {
  REQUIRE_AGENT(agent);
  REQUIRE(mipmap && is_image(*mipmap) && level < (*mipmap)->levels, HSA_INVALID_ARGUMENT);
  return publish(level_of(**mipmap, level), handle);
}

HSA_API status_t hsa_ext_image_destroy(handle_t agent, image_t *image) {
  REQUIRE_AGENT(agent);
  REQUIRE(is_image(image), HSA_INVALID_ARGUMENT);
  pthread_mutex_lock(&free_lock);
  *image = (image_t){.next_free = free_images};
  free_images = image;
  pthread_mutex_unlock(&free_lock);
  return HSA_SUCCESS;
}
ALIAS(hsa_ext_image_destroy_v2, hsa_ext_image_destroy)

// HIP copies from the handle into a texture object, so it has to be an address.
HSA_API status_t hsa_ext_sampler_create(handle_t agent, const void *modes, image_t **handle) {
  REQUIRE_AGENT(agent);
  REQUIRE(modes, HSA_INVALID_ARGUMENT);
  return publish((image_t){.levels = 1}, handle);
}
ALIAS(hsa_ext_sampler_create_v2, hsa_ext_sampler_create)
ALIAS(hsa_ext_sampler_destroy, hsa_ext_image_destroy)
