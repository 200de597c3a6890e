/* The agent's settings in the environment, and their way through exec. */
#pragma once

/* Reads the settings, and removes those that the program's parent had not passed on. */
void exec_start(void);
/* "SEGMENT:TOKEN" for an AreaKind; null if the collector made no such area. */
const char *exec_area_setting(unsigned kind);
