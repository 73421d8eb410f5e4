// Work-groups cannot wait for each other, so one sum takes two launches:
// each group adds up its own elements, and then a single group adds up
// those sums.

/* cltui
local = ["GROUP"]

[define]
GROUP = 64
N     = 4096

[args]
values  = "iota(N)"
sums    = "zeros(N / GROUP)"
total   = "zeros(1)"
partial = "local(GROUP)"

[[step]]
global = ["N"]
args   = { count = "N" }

[[step]]
global = ["GROUP"]
args   = { values = "sums", sums = "total", count = "N / GROUP" }

[expect]
total = ["N * (N - 1) / 2"]
*/
kernel void reduce(global const long *values, global long *sums,
                   local long *partial, uint count)
{
    size_t me = get_local_id(0);
    long own = 0;
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        own += values[i];
    partial[me] = own;

    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < span)
            partial[me] += partial[me + span];
    }

    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
