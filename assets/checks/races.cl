// Remembers who last touched each piece of shared memory.
//
// A cell is three words: the last writer, the last reader, and one that another displaced. From its
// low end a word holds the work-item (group by group, from 1), how it touched the piece, the site,
// a hash of the value written, and the count of barriers that its group had passed.

#define CLTUI_BITS(word, from, to) ((word) >> (from) & ((1ul << ((to) - (from))) - 1))
#define CLTUI_WHO(word) ((uint)CLTUI_BITS(word, 0, CLTUI_HOW_AT))
#define CLTUI_HOW(word) ((uint)CLTUI_BITS(word, CLTUI_HOW_AT, CLTUI_SITE_AT))
#define CLTUI_HASH(word) CLTUI_BITS(word, CLTUI_HASH_AT, CLTUI_EPOCH_AT)
#define CLTUI_LAST_EPOCH ((uint)(ULONG_MAX >> CLTUI_EPOCH_AT))

CLTUI_INLINE uint cltui_group_size(void)
{
    return CLTUI_LOCAL_SIZE(0) * CLTUI_LOCAL_SIZE(1) * CLTUI_LOCAL_SIZE(2);
}

CLTUI_INLINE uint cltui_group(void)
{
    return get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

CLTUI_INLINE uint cltui_who(void)
{
    return 1 + cltui_group() * cltui_group_size() + get_local_id(0) +
           CLTUI_LOCAL_SIZE(0) * (get_local_id(1) + CLTUI_LOCAL_SIZE(1) * get_local_id(2));
}

CLTUI_INLINE uint cltui_item_of(uint who)
{
    uint group = (who - 1) / cltui_group_size(), within = (who - 1) % cltui_group_size();
    uint width = CLTUI_LOCAL_SIZE(0), height = CLTUI_LOCAL_SIZE(1), depth = CLTUI_LOCAL_SIZE(2);
    uint across = get_num_groups(0), down = get_num_groups(1);
    return cltui_linear(group % across * width + within % width, group / across % down * height + within / width % height,
                        group / across / down * depth + within / width / height);
}

CLTUI_INLINE bool cltui_is_stranger(ulong word)
{
    return CLTUI_WHO(word) - 1 - cltui_group() * cltui_group_size() >= cltui_group_size();
}

// Whether no barrier stands between an earlier access and mine.
CLTUI_INLINE bool cltui_is_recent(ulong word, ulong mine, bool is_local)
{
    bool is_same_epoch = (word ^ mine) >> CLTUI_EPOCH_AT == 0 && mine >> CLTUI_EPOCH_AT != CLTUI_LAST_EPOCH;
    return word && (is_same_epoch || (!is_local && cltui_is_stranger(word)));
}

CLTUI_INLINE bool cltui_is_rival(ulong word, ulong mine, bool is_local)
{
    return CLTUI_WHO(word) != CLTUI_WHO(mine) && cltui_is_recent(word, mine, is_local);
}

CLTUI_INLINE bool cltui_clashes(ulong word, ulong mine, bool is_local)
{
    uint either = CLTUI_HOW(word | mine), both = CLTUI_HOW(word & mine);
    bool is_watching = (either & CLTUI_ATOMIC) && (either & CLTUI_TOLERANT) && !(both & CLTUI_WRITES);
    return cltui_is_rival(word, mine, is_local) && (either & CLTUI_WRITES) && !(both & CLTUI_ATOMIC) && !is_watching;
}

// The sites after `site` are for equal values, and for what atomics and fences may have ordered.
CLTUI_INLINE void cltui_race(private cltui_state *state, uint site, ulong word, ulong mine, uint root, ulong offset)
{
    bool is_stranger = cltui_is_stranger(word);
    // One work-item's atomic may speak for its group, after a barrier.
    bool has_heard = (state->flags & CLTUI_USED_ATOMIC) || (is_stranger && (state->local_epoch | state->global_epoch));
    bool may_be_ordered = (CLTUI_HAS_FENCES && has_heard) || (CLTUI_HAS_SUB_GROUP_BARRIERS && !is_stranger);
    uint kind = CLTUI_HASH(mine) && CLTUI_HASH(word) == CLTUI_HASH(mine) ? 1 : may_be_ordered ? 2 : 0;
    ulong other = cltui_item_of(CLTUI_WHO(word)) | CLTUI_BITS(word, CLTUI_SITE_AT, CLTUI_HASH_AT) << 32;
    cltui_fail(state, site + kind, kind ? 0 : CLTUI_MAPPED, offset, other, root, is_stranger);
}

CLTUI_INLINE uint cltui_hash(private const uchar *bytes, uint count)
{
    ulong sum = 0;
    for (uint at = count; at-- > 0;)
        sum = sum * 257 + bytes[at];
    // An odd modulus lets every bit count.
    return 1 + sum % ((1ul << (CLTUI_EPOCH_AT - CLTUI_HASH_AT)) - 3);
}

CLTUI_INLINE void cltui_fence(private cltui_state *state, uint flags)
{
    state->local_epoch += (flags & CLK_LOCAL_MEM_FENCE) && state->local_epoch < CLTUI_LAST_EPOCH;
    state->global_epoch += (flags & CLK_GLOBAL_MEM_FENCE) && state->global_epoch < CLTUI_LAST_EPOCH;
    if (state->local_epoch == CLTUI_LAST_EPOCH || state->global_epoch == CLTUI_LAST_EPOCH)
        state->report[CLTUI_OUT_OF_EPOCHS] = 1;
}

CLTUI_INLINE void cltui_wait(private cltui_state *state)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    cltui_fence(state, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

CLTUI_INLINE void cltui_clear(volatile CLTUI_CELL_SPACE ulong *cells, uint count)
{
    uint me = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    for (uint at = me; at < count; at += get_local_size(0) * get_local_size(1) * get_local_size(2))
        cells[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Gives an access that mine clashes with, or 0. The three words lie `plane` apart.
#define CLTUI_VISIT(name, space, is_local)                                                                    \
    CLTUI_INLINE ulong name(volatile space ulong *cell, ulong plane, ulong mine, private bool *is_unwritten)  \
    {                                                                                                         \
        ulong writer, reader = 0, displaced = plane ? cell[2 * plane] : 0;                                    \
        if (CLTUI_HOW(mine) & CLTUI_WRITES) {                                                                 \
            CLTUI_SWAP_##is_local(writer, cell, mine);                                                                   \
            reader = plane ? cell[plane] : 0;                                                                 \
            /* The next atomic would not clash with mine, but may with what mine has replaced. */             \
            bool is_kept = plane && writer && (CLTUI_HOW(mine) & CLTUI_ATOMIC);                               \
            bool is_stronger = is_local || cltui_is_stranger(writer) || !displaced || !cltui_is_stranger(displaced);\
            if (is_kept && !(CLTUI_HOW(writer) & CLTUI_ATOMIC))                                               \
                cell[plane] = writer;                                                                         \
            else if (is_kept && is_stronger && cltui_is_rival(writer, mine, is_local))                        \
                cell[2 * plane] = writer;                                                                     \
        } else {                                                                                              \
            /* Two readers that no writer can both be are enough; in local memory, they have told all. */     \
            bool is_full = cltui_is_recent(displaced, mine, is_local) && !(CLTUI_HOW(displaced) & CLTUI_WRITES); \
            if (is_local && is_full)                                                                          \
                return *is_unwritten = false;                                                                 \
            if (!is_local && is_full && cltui_is_stranger(displaced))                                         \
                is_full = (CLTUI_WHO(displaced) - 1) / cltui_group_size() !=                                  \
                          (CLTUI_WHO(cell[plane]) - 1) / cltui_group_size();                                  \
            if (!is_full) {                                                                                   \
                ulong earlier;                                                                                \
                CLTUI_SWAP_##is_local(earlier, cell + plane, mine);                                                      \
                if (cltui_is_rival(earlier, mine, is_local))                                                  \
                    cell[2 * plane] = earlier;                                                                \
            }                                                                                                 \
            writer = cell[0];                                                                                 \
        }                                                                                                     \
        *is_unwritten = is_local && !writer;                                                                  \
        return cltui_clashes(writer, mine, is_local)      ? writer                                            \
               : cltui_clashes(reader, mine, is_local)    ? reader                                            \
               : cltui_clashes(displaced, mine, is_local) ? displaced                                         \
                                                          : 0;                                                \
    }

CLTUI_VISIT(cltui_visit_global, global, false)
CLTUI_VISIT(cltui_visit_local, CLTUI_CELL_SPACE, true)

// `lanes` has a bit for each `lane_bytes` that are touched. The third site after `site` is for unwritten memory.
CLTUI_INLINE void cltui_touch(private cltui_state *state, uint site, uint how, uint hash, cltui_span span, ulong address,
                              ulong bytes, uint lanes, ulong lane_bytes)
{
    cltui_root root = cltui_root_of(state, span.root);
    if (root.granule && !(state->flags & CLTUI_ASTRAY)) {
        ulong epoch = root.is_local ? state->local_epoch : state->global_epoch;
        ulong mine = cltui_who() | (ulong)(how % 8) << CLTUI_HOW_AT | (ulong)site << CLTUI_SITE_AT |
                     (ulong)hash << CLTUI_HASH_AT | epoch << CLTUI_EPOCH_AT;
        ulong plane = root.is_read ? (root.size + root.granule - 1) / root.granule : 0;
        ulong start = address - root.base, unwritten = ULONG_MAX;
        bool is_partly_written = false;
        for (ulong at = 0; at < bytes; at += root.granule) {
            if (!(lanes >> at / lane_bytes & 1))
                continue;
            bool is_unwritten;
            ulong cell = root.cells + (start + at) / root.granule;
            ulong rival = root.is_local ? cltui_visit_local(state->local_cells + cell, plane, mine, &is_unwritten)
                                        : cltui_visit_global(state->global_cells + cell, plane, mine, &is_unwritten);
            if (rival)
                cltui_race(state, site, rival, mine, span.root, start + at);
            unwritten = is_unwritten && unwritten == ULONG_MAX ? start + at : unwritten;
            is_partly_written |= !is_unwritten;
        }
        // A struct is copied with its padding, and often with members that are not in use.
        if ((how & CLTUI_READS) && unwritten != ULONG_MAX && !((how & CLTUI_COPIES) && is_partly_written))
            cltui_fail(state, site + 3, CLTUI_MAPPED | CLTUI_TAINTED, unwritten, is_partly_written || lane_bytes < bytes ? 0 : bytes, span.root, 0);
    }
    state->flags |= how & CLTUI_ATOMIC ? CLTUI_USED_ATOMIC : 0;
}
