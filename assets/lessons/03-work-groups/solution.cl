kernel void reward(global const int *score, global const int *bonus,
                   global int *out) {
    size_t i = get_global_id(0);
    size_t group = get_group_id(0);
    out[i] = score[i] + bonus[group];
}

/* cltui
global = [16]
local  = [4]
[args]
score = [7, 1, 8, 1, 3, 9, 1, 9, 5, 6, 6, 1, 2, 3, 5, 6]
bonus = [10, 20, 30, 40]
out   = "zeros(16)"
[expect]
out = [17, 11, 18, 11, 23, 29, 21, 29, 35, 36, 36, 31, 42, 43, 45, 46]
*/
