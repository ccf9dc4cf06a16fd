// Reads lines of hexadecimal bytes, and prints the length and the size of the access that the stand-in finds in each.
#include <stdio.h>
#include <stdlib.h>

#include "../../native/x86-access.c"

int main(void) {
  for (char line[128]; fgets(line, sizeof line, stdin);) {
    uint8_t code[32] = {0}, *next = code;
    for (char *at = line; *at != '\n';) *next++ = strtoul(at, &at, 16);
    x86_access_t access = decode_access(code);
    printf("%u %u\n", access.length, access.bytes);
  }
}
