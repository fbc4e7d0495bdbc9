"""The architectures that Hemacast's swarm visits, trained in PyTorch on the same schedule."""

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

ACTIVATIONS = {"logsig": nn.Sigmoid, "satlin": lambda: nn.Hardtanh(0, 1), "purelin": nn.Identity}
FIELDS = ("layers", "width", "encoder", "decoder", "l2", "sparsity_weight", "sparsity_proportion")


def _layer(inputs, units, activation):
    linear = nn.Linear(inputs, units)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.constant_(linear.bias, 0.5)
    return nn.Sequential(linear, ACTIVATIONS[activation]())


def _descend(modules, loss, l2, steps, rate):
    parameters = list(nn.ModuleList(modules).parameters())
    groups = [{"params": parameters[::2], "weight_decay": l2}, {"params": parameters[1::2]}]
    optimizer = torch.optim.Adam(groups, fused=True)
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = rate * (1 - step / steps)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def _pretrain(features, shares, design, steps, rate):
    encoder = _layer(features.shape[1], design["width"], design["encoder"])
    decoder = _layer(design["width"], features.shape[1], design["decoder"])
    proportion = design["sparsity_proportion"]

    def loss():
        code = encoder(features)
        mean = shares @ code
        divergence = -proportion * (mean + 1e-3).log() - (1 - proportion) * (1.001 - mean).log()
        error = shares @ (decoder(code) - features).square().sum(1)
        return error + design["sparsity_weight"] * divergence.sum()

    _descend([encoder, decoder], loss, design["l2"], steps, rate)
    return encoder


def _network(fold, design, data):
    """A function from rows to log-odds."""
    rows, masses = fold
    pretraining_steps, head_steps, tuning_steps = data["steps"].tolist()
    rate = float(data["learning_rate"])
    low, span = (rows.amin(0), rows.amax(0) - rows.amin(0)) if design["rescale"] else (0, 1)
    features = inputs = (rows - low) / span
    stack = nn.Sequential()
    for _ in range(design["layers"]):
        stack.append(_pretrain(features, masses.sum(1), design, pretraining_steps, rate))
        features = stack[-1](features).detach()
    head = nn.Linear(design["width"], 2)
    for parameter in head.parameters():
        nn.init.zeros_(parameter)

    def classify(module, given, steps):
        def loss():
            return nn.functional.cross_entropy(module(given), masses, reduction="sum")

        _descend([module], loss, design["l2"], steps, rate)

    classify(head, features, head_steps)
    classify(stack.append(head), inputs, tuning_steps)
    return lambda z: stack((torch.tensor(z).float() - low) / span).detach().diff()[:, 0].numpy()


def _merged(z, labels):
    """Equal rows once, with each class's share of the patients, as Hemacast has them."""
    rows, position = np.unique(z, axis=0, return_inverse=True)
    masses = np.zeros((len(rows), 2))
    np.add.at(masses, (position, labels), 1 / len(z))
    return torch.tensor(rows).float(), torch.tensor(masses).float()


def train(data, seed):
    torch.manual_seed(seed)
    z, labels = data["z"], data["labels"]
    unseen = [data["folds"] == fold for fold in np.unique(data["folds"])]
    folds = [_merged(z[~rows], labels[~rows]) for rows in unseen]
    best_loss, best = np.inf, None
    for index in range(len(data["layers"])):
        design = {name: data[name][index].item() for name in (*FIELDS, "rescale")}
        networks = [_network(fold, design, data) for fold in folds]
        loss = sum(
            np.logaddexp(0, (1 - 2 * labels[rows]) * network(z[rows])).sum()
            for network, rows in zip(networks, unseen, strict=True)
        )
        if loss < best_loss:
            best_loss, best = loss, networks
    return best


def quality(networks, data):
    return roc_auc_score(data["test_labels"], sum(network(data["test_z"]) for network in networks))
