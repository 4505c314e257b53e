#version 450
// A local array with dynamic indices, nested loops and inout parameters.
layout(local_size_x = 2) in;
struct Row { int keys[6]; int median; };
layout(binding = 0) buffer Rows { Row rows[]; };

bool order(inout int low, inout int high) {
    if (low <= high) return false;
    int kept = low;
    low = high;
    high = kept;
    return true;
}

void main() {
    int keys[6] = rows[gl_GlobalInvocationID.x].keys;
    for (int i = 1; i < 6; i++)
        for (int j = i; j > 0; j--)
            if (!order(keys[j - 1], keys[j])) break;
    rows[gl_GlobalInvocationID.x] = Row(keys, (keys[2] >> 1) + (keys[3] >> 1));
}
