// Built once for each target, with GFX (such as 0x90a) and WAVE defined.
#include "dots.h"

#if GFX == 0x908 || GFX == 0x90a || GFX == 0x942
#include "cdna.h"
#elif GFX >= 0x1100
#include "rdna.h"
#else
inline void checkMatrices() {}
#endif

#if GFX == 0x942 || GFX == 0x1201
#include "conversions.h"
#else
inline void checkConversions() {}
#endif

int main() {
  checkDots();
  checkMatrices();
  checkConversions();
  return finish("products");
}
