/* Pauses between tries. */
#pragma once

/*
 * Sleeps for a random time, so that clients that collided do not collide again. The longest pause
 * doubles with `failures`, which counts from 0, up to a second.
 */
void backoff_pause(int failures);
