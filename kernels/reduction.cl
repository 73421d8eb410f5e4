// Sums each work-group's elements as a tree in local memory. Every
// work-item reaches every barrier, including those that have nothing
// left to add.

/* cltui
global = [1024]
local  = ["GROUP"]

[define]
GROUP = 128

[args]
values  = "iota(1024)"
sums    = "zeros(1024 / GROUP)"
partial = "local(GROUP)"

[expect]
sums = [8128, 24512, 40896, 57280, 73664, 90048, 106432, 122816]
*/
kernel void reduce(global const int *values, global int *sums,
                   local int *partial)
{
    int me = get_local_id(0);
    partial[me] = values[get_global_id(0)];

    for (int span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < span)
            partial[me] += partial[me + span];
    }

    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
