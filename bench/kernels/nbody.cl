kernel void nbody(int count, float softening, global const float4 *bodies, global float4 *accelerations) {
  float3 own = bodies[get_global_id(0)].xyz, sum = 0;
  for (int i = 0; i < count; i++) {
    float4 other = bodies[i];
    float3 d = other.xyz - own;
    float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
    sum += d * (other.w * inverse * inverse * inverse);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0);
}
