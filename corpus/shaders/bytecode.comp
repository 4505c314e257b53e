#version 450
// A switch inside a loop, with fallthrough, continue and an early return.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Machine { uint code[8]; int accumulator; uint steps; };

int execute(int value) {
    for (steps = 0; steps < 8; steps++) {
        int operand = int(code[steps]) >> 3;
        switch (code[steps] & 7) {
        case 0: continue;
        case 1: operand = -operand;
        case 2: value += operand; break;
        case 3: value = value * 8 + value % 4; break;
        case 4: if (value == operand) return -1; break;
        case 5: value = max(value, operand) / 2; break;
        default: value ^= findMSB(operand) << 2;
        }
        value &= 0xffffff;
    }
    return value;
}

void main() { accumulator = execute(accumulator & 0xffff); }
