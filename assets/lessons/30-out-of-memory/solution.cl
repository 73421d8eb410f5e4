uint stir(uint x) { return (x ^ (x >> 15)) * 2654435761u + 1; }

kernel void scramble(global const uint *input, global uint *out) {
    uint x = input[get_global_id(0)];
    for (int lap = 0; lap < 200; lap++)
        for (int turn = 0; turn < 200; turn++) x = stir(x);
    out[get_global_id(0)] = x % 100;
}

/* cltui
global = [2]
[args]
input = [59, 76]
out   = "zeros(2)"
[expect]
out = [22, 39]
*/
