import numpy as np

from spkver.features.network import UNLABELLED, Network

CONTEXTS = [(-1, 0, 1), (-3, 0, 3), (0,)]


def test_outputs_are_the_literal_sums_over_each_context(rng):
    network, inputs = Network.random([3, 6, 4, 2], CONTEXTS, rng), rng.normal(size=(3, 2100))

    def unit_values(layer, frame):
        if layer < 0:
            return inputs[:, np.clip(frame, 0, 2099)]
        read = np.concatenate([unit_values(layer - 1, frame + offset) for offset in CONTEXTS[layer]])
        values = read @ network.weights[layer] + network.biases[layer]
        return values if layer == 2 else np.maximum(values, 0)

    frames = [0, 1, 700, 2047, 2048, 2099]
    np.testing.assert_allclose(network(inputs).T[frames], [unit_values(2, frame) for frame in frames], atol=1e-5)


def test_gradients_are_finite_differences(rng):
    weights = [rng.normal(0, 0.4, shape) for shape in ((9, 4), (12, 3), (3, 5))]
    network = Network(weights, [rng.normal(size=size) for size in (4, 3, 5)], CONTEXTS)
    labels = np.array([rng.integers(0, 3, 20), rng.integers(0, 2, 20)])
    labels[:, 9] = UNLABELLED
    batch = rng.normal(size=(3, 20)), labels, (slice(0, 3), slice(3, 5))
    loss, gradients = network.gradients(*batch)
    for parameter, gradient in zip(network.weights + network.biases, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            assert abs((network.gradients(*batch)[0] - loss) / 1e-6 - gradient[index]) < 1e-4
            parameter[index] -= 1e-6
