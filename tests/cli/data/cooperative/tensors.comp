#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#extension GL_NV_cooperative_matrix2 : require
#extension GL_EXT_buffer_reference : require
struct Block { float scale; uint nibbles; };
layout(binding = 0) buffer Floats { float floats[]; };
layout(binding = 1) buffer Blocks { Block blocks[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Packed { Block block; };
#define Matrix coopmat<float, gl_ScopeWorkgroup, 16, 16, SUM>

float unpacked(Block block, uint i) { return block.scale * float(block.nibbles * 0x9e3779b9u >> 4 * i & 15); }
float decode(const in Packed from, const in uint block[2], const in uint within[2]) {
    return unpacked(from.block, within[1]) + float(block[0]);
}

// A tensor of 10 rows of 12, of which a slice starts at row -2 and column 3.
#define SLICE(name, mode) \
    tensorLayoutNV<2, mode> name = createTensorLayoutNV(2, mode); \
    name = sliceTensorLayoutNV(setTensorLayoutDimensionNV(name, 10, 12), -2, 16, 3, 16)

int mirrored(int at, int size) { return size - 1 - abs(abs(at) % (2 * size - 2) - (size - 1)); }

void main() {
    Matrix m = Matrix(7);
    SLICE(constant, gl_CooperativeMatrixClampModeConstantNV);
    SLICE(edge, gl_CooperativeMatrixClampModeClampToEdgeNV);
    SLICE(repeat, gl_CooperativeMatrixClampModeRepeatNV);
    SLICE(mirror, gl_CooperativeMatrixClampModeMirrorRepeatNV);
    tensorViewNV<2, false, 1, 0> turned = createTensorViewNV(2, false, 1, 0);
    coopMatLoadTensorNV(m, floats, 0, edge, setTensorViewClipNV(turned, 1, 4, 0, 16));
    coopMatStore(m, got, 0, 16, BY_ROWS);
    coopMatLoadTensorNV(m, floats, 0, setTensorLayoutClampValueNV(constant, floatBitsToUint(9.0)));
    coopMatStore(m, got, 256, 16, BY_ROWS);
    coopMatLoadTensorNV(m, floats, 4, repeat);
    coopMatStore(m, got, 512, 16, BY_ROWS);
    coopMatLoadTensorNV(m, floats, 0, mirror);
    coopMatStore(m, got, 768, 16, BY_ROWS);

    tensorLayoutNV<2> packed = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 8);
    packed = setTensorLayoutStrideNV(setTensorLayoutDimensionNV(packed, 16, 16), 3, 1);
    coopMatLoadTensorNV(m, blocks, 2, packed, decode);
    coopMatStore(m, got, 1024, 16, BY_ROWS);
    coopMatStoreTensorNV(m, got, 1280, edge);

    EACH(i, 256) {
        int r = int(i / 16), c = int(i % 16), y = r - 2, x = c + 3;
        bool inside = y >= 0 && y < 10 && x < 12;
        wanted[i] = r >= 1 && r < 5 ? floats[clamp(c - 2, 0, 9) * 12 + r - 1 + 3] : 7;
        wanted[256 + i] = inside ? floats[y * 12 + x] : 9;
        wanted[512 + i] = floats[4 + (y + 10) % 10 * 12 + x % 12];
        wanted[768 + i] = floats[mirrored(y, 10) * 12 + mirrored(x, 12)];
        float decoded = unpacked(blocks[2 + r * 3 + c / 8], c % 8) + r;
        wanted[1024 + i] = decoded;
        if (inside) wanted[1280 + y * 12 + x] = decoded;
    }
}
