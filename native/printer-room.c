// gdb's pretty-printers can read only this process's memory. The debugger copies a lane's value here for them.
__attribute__((used, aligned(256))) char wavebreak_printer_room[65536];
