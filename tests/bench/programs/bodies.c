/* Bound by square roots and divisions: 64 bodies attract each other in a plane. */
#include "random.h"

#include <math.h>
#include <stdio.h>

enum { COUNT = 64 };
static struct body {
    double x, y, speed_x, speed_y;
} bodies[COUNT];

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        bodies[i] = (struct body){(double)(next() & 1023), (double)(next() & 1023)};
    for (int step = 0; step < 5000; step++) {
        for (struct body *body = bodies; body < bodies + COUNT; body++) {
            for (int other = 0; other < COUNT; other++) {
                double dx = bodies[other].x - body->x, dy = bodies[other].y - body->y;
                double square = dx * dx + dy * dy + 1, pull = 1 / (square * sqrt(square));
                body->speed_x += dx * pull;
                body->speed_y += dy * pull;
            }
            body->x += body->speed_x;
            body->y += body->speed_y;
        }
    }
    puts(bodies[0].x == 42 ? "unlikely" : "done");
    return 0;
}
